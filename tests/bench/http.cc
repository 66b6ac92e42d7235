#include "bench/http.h"

#include "absl/time/clock.h"
#include "base/crypto.h"
#include "support/http_load.h"
#include "support/receiver.h"

namespace oncepay::test {
namespace {

void Subscribe(const Api& api, const std::string& url, const std::string& more = "") {
  *api.Call(&pb::WebhookService::Stub::CreateWebhookEndpoint,
            absl::StrCat("url: '", url, "' ", more), RandomHex(8));
}

void MeasureCreates(Rig& rig, Server& server, Figures& figures) {
  const pid_t pid = server.program().process().pid();
  rig.Empty();
  figures.Add("Creates/s over gRPC", rig.Measure(rig.NewLoad(server.address()), pid).per_second);
  rig.Empty();
  const Rig::Result http =
      rig.Measure(rig.NewLoad(""), pid, /*writes=*/true,
                  [&](const Load& load) { return GenerateOverHttp(load, server.http_port()); });
  figures.Add("Creates/s over HTTP", http.per_second);
  figures.Add("Creates over HTTP: server CPU each, µs", http.server_microseconds);

  rig.Empty();
  const Sink sink;
  for (int user = 0; user < 100; ++user) Subscribe(rig.AsUser(server, user), sink.url());
  int64_t meanwhile = 0;
  const absl::Time start = absl::Now();
  const Rig::Result hooked =
      rig.Measure(rig.NewLoad(server.address()), pid, /*writes=*/true, [&](const Load& load) {
        LoadResult result = Generate(load);
        meanwhile = sink.requests();
        return result;
      });
  Await("every delivery", [&] { return sink.requests() >= hooked.created; });
  figures.Add("Creates/s with an endpoint for every user", hooked.per_second);
  figures.Add("Share of their events delivered meanwhile",
              static_cast<double>(meanwhile) / static_cast<double>(hooked.created));
  figures.Add("Payments/s until all are delivered",
              static_cast<double>(hooked.created) / absl::ToDoubleSeconds(absl::Now() - start));
}

void MeasureDeliveries(Rig& rig, const Server& server, Figures& figures) {
  constexpr int kEvents = 2000;
  const Api api = rig.AsUser(server);
  rig.Empty();
  Receiver receiver;
  Subscribe(api, receiver.url());
  std::vector<absl::Duration> delays;
  for (int i = 1; i <= 21; ++i) {
    absl::SleepFor(absl::Milliseconds(200 + (7 * i)));
    const absl::Time sent = absl::Now();
    *api.Create(RandomHex(8));
    receiver.AwaitAccepted(i);
    delays.push_back(receiver.deliveries().back().time - sent);
  }
  figures.Add("From a create to its delivery when idle, slowest of 21, ms",
              absl::ToDoubleMilliseconds(std::ranges::max(delays)));

  rig.Empty();
  Load load = rig.NewLoad(server.address());
  load.users.resize(1);
  load.payments = kEvents;
  Generate(load);
  Receiver slow;
  slow.AnswerWith([](const pb::Event&) {
    absl::SleepFor(absl::Milliseconds(50));
    return HttpServer::Response{204};
  });
  const absl::Time start = absl::Now();
  Subscribe(api, slow.url(), "after_sequence: 0");
  slow.AwaitAccepted(kEvents);
  figures.Add("Events/s to one receiver that takes 50 ms",
              kEvents / absl::ToDoubleSeconds(absl::Now() - start));
  rig.Empty();
}

void MeasureWaits(Rig& rig, Figures& figures) {
  const Server server(rig.url());
  std::deque<RestConnection> watches;
  for (int i = 0; i < 2000; ++i) {
    const std::string request =
        RenderRequest("GET /v1/events:watch", {{"x-user-id", absl::StrCat("user-", i % 100)}});
    if (watches.emplace_back(server.http_port()).Send(request).Receive().status != 200)
      throw std::runtime_error("a watch was refused");
  }
  figures.Add("Peak server memory with 2,000 waiting HTTP calls, MB",
              static_cast<double>(server.PeakMemoryBytes()) / 1e6);
}

}  // namespace

void MeasureHttp(Rig& rig, Figures& figures) {
  {
    Server server(rig.url(), {"--auth=api-key"}, kWebhooksToLoopback);
    MeasureCreates(rig, server, figures);
    MeasureDeliveries(rig, server, figures);
  }
  MeasureWaits(rig, figures);
}

}  // namespace oncepay::test
