#include "transport/http/gateway.h"

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "transport/http/problem.h"
#include "transport/http/request_json.h"

namespace oncepay {
namespace {

using google::protobuf::Message;

// A larger body is parsed only once its call is let in, and on a thread that serves no connection.
constexpr size_t kSmallBodyBytes = 32 << 10;
// As JSON, an answer can be six times as large, and takes thrice that while it is made. So larger
// ones are made one at a time.
constexpr size_t kSmallAnswerBytes = 512 << 10;
absl::Mutex large_answer(absl::kConstInit);

// A page in a browser can send a form, or no type at all, with the browser's client certificate or
// its proxy's cookie; but not these headers.
absl::Status CheckContentType(const RestRequest& request) {
  const std::string_view given = request.Header("content-type");
  const std::string type =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(given.substr(0, given.find(';'))));
  const bool has_credential = !request.Header("authorization").empty();
  const bool has_key =
      !request.Header("idempotency-key").empty() || !request.Header("x-idempotency-key").empty();
  if (type == "application/json" ||
      (type == "application/x-www-form-urlencoded" && has_credential) ||
      (type.empty() && request.body.empty() && (has_credential || has_key)))
    return absl::OkStatus();
  return HttpError("UNSUPPORTED_MEDIA_TYPE", "Send JSON, with Content-Type: application/json.");
}

absl::Status Read(const RestRequest& request, const Binding& binding, const Form& in_path,
                  std::string_view query, Message& message) {
  if (binding.has_body()) {
    ABSL_RETURN_IF_ERROR(CheckContentType(request));
    if (!query.empty()) return Malformed("This method takes its fields in the body, and no query.");
    ABSL_RETURN_IF_ERROR(ReadJson(request.body, message));
  } else {
    if (!request.body.empty() && request.body != "{}")
      return Malformed("This method takes its fields in the query, and no body.");
    ABSL_RETURN_IF_ERROR(ReadParameters(DecodeForm(query), message));
  }
  return ReadParameters(in_path, message);
}

// A client that reconnects sends its first URL again, so the header wins.
absl::Status Resume(std::string_view last_event_id, Message& request) {
  const auto* cursor = request.GetDescriptor()->FindFieldByName("after_sequence");
  if (last_event_id.empty() || cursor == nullptr) return absl::OkStatus();
  int64_t sequence = 0;
  if (!absl::SimpleAtoi(last_event_id, &sequence))
    return InvalidField("Last-Event-ID", "must be an event's sequence, not its id");
  request.GetReflection()->SetInt64(&request, cursor, sequence);
  return absl::OkStatus();
}

// From RFC 7240's `Prefer: wait=SECONDS`.
absl::Time PreferredDeadline(std::string_view preferences) {
  for (const std::string_view preference : absl::StrSplit(preferences, ',')) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(preference, '=');
    if (int seconds = 0; absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(parts.first), "wait") &&
                         absl::SimpleAtoi(parts.second, &seconds))
      return absl::Now() + absl::Seconds(std::max(seconds, 1));
  }
  return absl::InfiniteFuture();
}

// The id of the resource in a create's answer.
std::string CreatedId(const Message& response) {
  const Message& resource =
      response.GetReflection()->GetMessage(response, response.GetDescriptor()->field(0));
  return resource.GetReflection()->GetString(resource,
                                             resource.GetDescriptor()->FindFieldByName("id"));
}

RestResponse NoRoute(const std::vector<std::string_view>& allowed) {
  if (allowed.empty())
    return ToProblem(
        HttpError("PATH_NOT_FOUND", "There is no such path. /openapi.json lists them."));
  const std::string methods =
      absl::StrReplaceAll(absl::StrJoin(allowed, ", "), {{"GET", "GET, HEAD"}});
  RestResponse response =
      ToProblem(HttpError("METHOD_NOT_ALLOWED", "This path takes " + methods + "."));
  response.headers.emplace_back("Allow", methods);
  return response;
}

}  // namespace

class Gateway::RestCall final : public Transport {
 public:
  RestCall(const Gateway& gateway, const Entry& entry, RestRequest request, Exchange& exchange)
      : gateway_(gateway),
        entry_(entry),
        exchange_(exchange),
        sent_(std::move(request)),
        deadline_(entry.binding.waits() ? PreferredDeadline(sent_.Header("prefer"))
                                        : absl::InfiniteFuture()),
        request_(entry.handler->request_prototype->New()),
        response_(entry.handler->response_prototype->New()),
        call_(gateway.backend_, *this, entry.handler->name, entry.handler->scope) {}

  void Start(Form in_path, std::string_view query, ThreadPool& large_bodies) {
    if (sent_.body.size() <= kSmallBodyBytes || !entry_.binding.has_body())
      return Serve(in_path, query);
    call_.Begin(
        {.calls = 1,
         .bytes = std::min(sent_.body.size() * 8, limits::kBatchItems * limits::kResultBytes)},
        [=, this, in_path = std::move(in_path), &large_bodies](const absl::Status& admitted) {
          admitted.ok() ? large_bodies.Submit([=, this] { Serve(in_path, query); })
                        : call_.End(admitted);
        });
  }

 private:
  void Serve(const Form& in_path, std::string_view query) {
    absl::Status status = Read(sent_, entry_.binding, in_path, query, *request_);
    if (entry_.handler->method->server_streaming())
      status.Update(Resume(sent_.Header("last-event-id"), *request_));
    if (!status.ok()) return call_.End(status);
    entry_.handler->serve(OwnedCall(call_), *request_, response_.get());
  }

  std::optional<Span::Http> DescribeHttp() const override {
    return Span::Http{sent_.method, exchange_.scheme(), entry_.binding.pattern(),
                      sent_.target.substr(0, sent_.target.find('?'))};
  }
  int HttpStatusOf(const absl::Status& shown) const override {
    if (is_streaming_) return 200;
    if (!shown.ok()) return StatusFor(shown);
    return entry_.binding.creates_one() ? 201 : 200;
  }
  bool IsTooOld() const override { return exchange_.IsTooOld(); }
  Headers ReadHeaders() const override { return sent_.headers; }
  absl::Time Deadline() const override { return deadline_; }
  std::vector<std::string> PeerUris() const override { return exchange_.PeerUris(); }
  bool IsCancelled() const override { return exchange_.HasCallerGone(); }
  void NoteAuthenticated(std::string_view user) override { exchange_.NoteAuthenticated(user); }
  size_t HeldBytes() const override { return sent_.target.size() + sent_.body.size(); }

  void Write(payments::v1::ListEventsResponse page, OnSent then) override {
    std::string text = std::exchange(is_streaming_, true) ? "" : ":\n\n";
    for (const auto& event : page.events())
      absl::StrAppend(&text, "id: ", event.sequence(), "\ndata: ", ToJson(event), "\n\n");
    exchange_.Stream(std::move(text), std::move(then));
  }

  void Finish(const Ending& ending) override {
    const std::unique_ptr<RestCall> self(this);
    const absl::MutexLockMaybe lock(response_->ByteSizeLong() > kSmallAnswerBytes ? &large_answer
                                                                                  : nullptr);
    RestResponse response = ending.status.ok() ? Success() : ToProblem(ending.status);
    if (is_streaming_)
      return exchange_.EndStream(absl::StrCat("event: problem\ndata: ", response.body, "\n\n"));
    if (ending.replayed) response.headers.emplace_back("X-Idempotent-Replayed", "true");
    if (!ending.request_id.empty())
      response.headers.emplace_back("X-Request-Id", ending.request_id);
    exchange_.Respond(std::move(response));
  }

  RestResponse Success() const {
    RestResponse response{.status = HttpStatusOf(absl::OkStatus()), .body = ToJson(*response_)};
    if (entry_.binding.creates_one()) {
      response.headers.emplace_back(
          "Location", absl::StrCat(gateway_.public_path_, entry_.binding.pattern(), "/",
                                   CreatedId(*response_)));
    }
    return response;
  }

  const Gateway& gateway_;
  const Entry& entry_;
  Exchange& exchange_;
  const RestRequest sent_;
  const absl::Time deadline_;
  const std::unique_ptr<Message> request_;
  const std::unique_ptr<Message> response_;
  bool is_streaming_ = false;
  Call call_;
};

Gateway::Gateway(std::span<const Handler> methods, const Backend& backend,
                 std::string_view public_url, std::vector<WebHandler> web_handlers)
    : backend_(backend),
      public_path_(PathOf(public_url)),
      web_handlers_(std::move(web_handlers)),
      large_bodies_(methods.empty() ? 0 : 1) {
  if (methods.empty()) return;
  for (const Handler& handler : methods) entries_.push_back({&handler, Binding(*handler.method)});
  std::string openapi(OpenApiDocument());
  if (!public_url.empty())
    absl::StrReplaceAll({{R"("url": "/")", absl::StrCat(R"("url": ")", public_url, "\"")}},
                        &openapi);
  web_handlers_.push_back(
      {"/openapi.json", {"GET"}, [openapi](const RestRequest&, Reply<RestResponse> reply) {
         reply(RestResponse{.body = openapi});
       }});
}

bool Gateway::Serve(RestRequest request, Exchange& exchange) {
  // A request may name the whole URL.
  if (request.target.starts_with("http")) request.target = PathOf(request.target);
  const auto [path, query] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(request.target, absl::MaxSplits('?', 1)));
  // The connection leaves the body out.
  const std::string_view method = request.method == "HEAD" ? "GET" : request.method;
  std::vector<std::string_view> allowed;
  for (const WebHandler& web : web_handlers_) {
    if (web.path.size() > 1 && web.path.ends_with('/') ? !path.starts_with(web.path)
                                                       : path != web.path)
      continue;
    if (std::ranges::count(web.methods, method) == 0) {
      allowed = web.methods;
      break;
    }
    request.method = method;
    web.serve(request, [&exchange](absl::StatusOr<RestResponse> response) {
      exchange.Respond(response.ok() ? *std::move(response)
                                     : ToProblem(ForCaller(response.status())));
    });
    return false;
  }
  for (const Entry& entry : entries_) {
    const std::optional<Form> in_path = entry.binding.Match(path);
    if (!in_path) continue;
    if (entry.binding.http_method() == method) {
      (new RestCall(*this, entry, std::move(request), exchange))
          ->Start(*in_path, query, large_bodies_);
      return true;
    }
    allowed.push_back(entry.binding.http_method());
  }
  exchange.Respond(NoRoute(allowed));
  return false;
}

}  // namespace oncepay
