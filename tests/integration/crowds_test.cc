// Every crowd that can hold a replica's memory, all at once.

#include "absl/strings/str_join.h"
#include "integration/fixture.h"
#include "support/floods.h"
#include "support/tls_peers.h"

namespace oncepay::test {
namespace {

constexpr int kUsers = 256;

std::string Repeated(std::string_view text, size_t times) {
  return absl::StrJoin(std::vector(times, text), "");
}

std::string BigEndian(size_t number, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(number >> (8 * bytes));
  return text;
}

// HTTP/2 by hand, since no library would stop halfway.
enum FrameType : uint8_t { kData = 0, kHeaders = 1, kSettings = 4 };
constexpr int kEndStream = 1;
constexpr int kEndHeaders = 4;

std::string Frame(FrameType type, int flags, int stream, std::string_view payload) {
  return absl::StrCat(BigEndian(payload.size(), 3), BigEndian(type, 1), BigEndian(flags, 1),
                      BigEndian(stream, 4), payload);
}

// For texts of under 127 bytes.
std::string Header(std::string_view name, std::string_view value) {
  return absl::StrCat(BigEndian(name.size(), 2), name, BigEndian(value.size(), 1), value);
}

std::string HeadersFor(std::string_view method) {
  return Header(":method", "POST") + Header(":scheme", "http") +
         Header(":path", absl::StrCat("/payments.v1.", method)) + Header(":authority", "oncepay") +
         Header("content-type", "application/grpc") + Header("te", "trailers");
}

// A whole call with an empty request, on a connection that takes no byte of any answer.
std::string UnreadCall(std::string_view method, int stream, const std::string& user) {
  return Frame(kHeaders, kEndHeaders, stream, HeadersFor(method) + Header("x-user-id", user)) +
         Frame(kData, kEndStream, stream, BigEndian(0, 5));
}
const std::string kNoWindow =
    std::string(kHttp2Greeting) + Frame(kSettings, 0, 0, BigEndian(4, 2) + BigEndian(0, 4));

// Nearly all of the largest ClientHello that OpenSSL takes.
std::string UnfinishedHello() {
  const std::string hello = "\1" + BigEndian(131'000, 3) + std::string(130'000, '\3');
  std::string records;
  for (size_t at = 0; at < hello.size(); at += 16'000) {
    const std::string part = hello.substr(at, 16'000);
    absl::StrAppend(&records, "\x16\3\1", BigEndian(part.size(), 2), part);
  }
  return records;
}

// The parameter says whether the replica serves TLS.
class Crowds : public ServerTest, public ::testing::WithParamInterface<bool> {
 protected:
  Crowds() { AllowManyFiles(); }

  Api NewApi() const {
    return Api(server_.address(), GetParam() ? grpc::SslCredentials({ReadFile(authority_.cert)})
                                             : grpc::InsecureChannelCredentials());
  }
  RawCaller& OverHttp() {
    return callers_.emplace_back(server_.http_port(), GetParam() ? "http/1.1" : "");
  }
  RawCaller& OverGrpc() { return callers_.emplace_back(server_.port(), GetParam() ? "h2" : ""); }

  // The next crowd comes on top of this one.
  void Arrived(std::string_view crowd) const {
    Await(crowd, [&] {
      // The kernel takes long to list so many sockets.
      absl::SleepFor(absl::Milliseconds(200));
      return UseOfPort(server_.port()).with_unread_bytes == 0 &&
             UseOfPort(server_.http_port()).with_unread_bytes == 0;
    });
    std::cerr << "Peak " << server_.PeakMemoryBytes() / 1'000'000 << " MB with " << crowd << "\n";
  }

  // Half of the users have text that JSON makes six times as large, and half the most bytes.
  void StoreTheLargestPayments() const {
    const auto create = [&](const std::string& user, std::string_view character, int count) {
      pb::CreatePaymentRequest request =
          Given<pb::CreatePaymentRequest>("amount: 1 currency: 'USD'").message;
      request.set_description(Repeated(character, 1000));
      for (int i = 0; i < 50; ++i) (*request.mutable_metadata())[Key(i)] = Repeated(character, 500);
      pb::BatchCreatePaymentsRequest batch;
      for (int i = 0; i < count; ++i) {
        batch.add_items()->set_idempotency_key(Key(i));
        *batch.mutable_items(i)->mutable_request() = request;
      }
      EXPECT_EQ(api_.As(user).Batch(batch)->results(count - 1).has_response(), true);
    };
    for (int user = 0; user < kUsers; ++user)
      user % 2 == 0 ? create(Key(user), "\1", 4) : create(Key(user), "😀", 2);
    create("lister", "\1", 125);
  }

  void AddSlowEndpoints() {
    for (int user = 0; user < kUsers; ++user) {
      const std::string endpoint =
          absl::StrCat("after_sequence: 0 url: 'http://127.0.0.1:", receiver_.port(), "'");
      ASSERT_TRUE(api_.As(Key(user))
                      .Call(&pb::WebhookService::Stub::CreateWebhookEndpoint, endpoint, "K")
                      .ok());
    }
    Await("the leases", [&] { return sql_.Count(kDeliveries + " AND tries > 0") == kUsers; });
    Await("deliveries", [&] { return UseOfPort(receiver_.port()).connections > 20; });
    Arrived("slow endpoints");
  }

  bool IsAnswered(std::string_view target, const std::string& user) {
    return OverHttp().Send(RenderRequest(target, {{"X-User-Id", user}})).AwaitText("200 OK");
  }

  void AddUnreadWatches() {
    for (int i = 0; i < 2000; ++i) ASSERT_TRUE(IsAnswered("GET /v1/events:watch", Key(i % kUsers)));
    Arrived("unread HTTP watches");
    for (int user = 0; user < kUsers; ++user) {
      RawCaller& caller = OverGrpc().Send(kNoWindow);
      for (int stream = 1; stream < 16; stream += 2)
        caller.Send(UnreadCall("EventService/WatchEvents", stream, Key(user)));
      caller.AwaitText("application/grpc");
    }
    Arrived("unread gRPC watches");
  }

  void AddUnreadPages() {
    const size_t first = callers_.size();
    for (int i = 0; i < 6; ++i)
      OverHttp().Send(RenderRequest("GET /v1/payments?page_size=1000", {{"X-User-Id", "lister"}}));
    for (size_t i = first; i < callers_.size(); ++i) callers_[i].AwaitText("HTTP/1.1");
    for (int i = 0; i < 100; ++i) {
      OverGrpc()
          .Send(kNoWindow + UnreadCall("PaymentService/ListPayments", 1, "lister"))
          .AwaitText("application/grpc");
    }
    Arrived("unread pages");
  }

  void AddStrangers() {
    const std::string head = "POST /v1/payments HTTP/1.1\r\nHost: oncepay\r\n";
    const std::string tiny_headers = head + Repeated("a:b\r\n", 6200);
    const std::string long_headers = head + Repeated("a:" + std::string(160, 'b') + "\r\n", 190);
    const std::string body = head + "Content-Length: 4000000\r\n\r\n" + std::string(3'900'000, ' ');
    for (int i = 0; i < 2000; ++i) OverHttp().Send(tiny_headers);
    for (int i = 0; i < 2000; ++i) OverHttp().Send(long_headers);
    for (int i = 0; i < 60; ++i) OverHttp().Send(body);
    Arrived("unfinished HTTP requests");

    const std::string metadata =
        HeadersFor("PaymentService/CreatePayment") + Repeated(Header("a", "b"), 900);
    std::string calls(kHttp2Greeting);
    for (int stream = 1; stream < 8; stream += 2)
      calls += Frame(kHeaders, stream < 7 ? kEndHeaders : 0, stream, metadata);
    for (int i = 0; i < 750; ++i) OverGrpc().Send(calls);
    Arrived("unfinished gRPC calls");

    if (GetParam()) {
      const std::string hello = UnfinishedHello();
      for (int i = 0; i < 2000; ++i) callers_.emplace_back(server_.http_port()).Send(hello);
      for (int i = 0; i < 750; ++i) callers_.emplace_back(server_.port()).Send(hello);
      Arrived("unfinished handshakes");
    }
  }

  const Certificate authority_ = NewAuthority();
  const Certificate own_ = Issue(authority_, "IP:127.0.0.1");
  const DeafListener receiver_;
  const Server& server_ = servers_.emplace_back(
      schema_.url(),
      GetParam() ? Strings{"--tls-cert", own_.cert, "--tls-key", own_.key} : Strings{},
      kWebhooksToLoopback);
  const Api api_ = NewApi();
  std::deque<RawCaller> callers_;
};

TEST_P(Crowds, AReplicaStaysSmallAndGoesOnServing) {
  StoreTheLargestPayments();
  AddSlowEndpoints();
  AddUnreadWatches();
  AddStrangers();
  AddUnreadPages();
  const IdleConnections on_the_admin_port(server_.admin_port(), 100,
                                          "GET /metrics HTTP/1.1\r\n" + Repeated("a:b\r\n", 6200));
  // Whole requests of the largest size, which gRPC reads before anybody can refuse them.
  pb::CreatePaymentRequest large;
  large.set_description(std::string((4 << 20) - 100, 'x'));
  const std::array strangers = {NewApi().Anonymous(), NewApi().Anonymous()};
  EXPECT_EQ(
      TallyOf(AtOnce(100, [&](int i) { return strangers.at(i % 2).Create("K", large); }))["OK"], 0);

  Arrived("whole requests");
  // gRPC takes no connection while its own quota is nearly used up.
  Await("a new connection", [&] { return NewApi().List().ok(); });
  EXPECT_EQ(Summary(NewApi().Pay("pm_sandbox_ok", "amount: 5 currency: 'USD'")), "SUCCEEDED 5");
  EXPECT_TRUE(OverHttp()
                  .Send(RenderRequest("GET /v1/payments", {{"X-User-Id", "alice"}}))
                  .AwaitText("PAYMENT_STATUS_SUCCEEDED"));
  Arrived("all of them");
  if (kMemoryIsMeasurable) {
    EXPECT_LT(server_.PeakMemoryBytes(), 256'000'000);
  }
}

INSTANTIATE_TEST_SUITE_P(, Crowds, ::testing::Bool(),
                         [](const auto& tls) { return tls.param ? "Tls" : "Plaintext"; });

}  // namespace
}  // namespace oncepay::test
