#include "app/demo.h"

#include <nlohmann/json.hpp>
#include <random>

#include "accounts/editor.h"
#include "adapters/sandbox/sandbox.h"
#include "app/app_sql.h"
#include "app/commands.h"
#include "app/processors.h"
#include "app/serve.h"
#include "base/crypto.h"
#include "http/client.h"

namespace oncepay {
namespace {

constexpr int kDemoPayments = 420;
constexpr const char* kDemoBackup = "backup";

// Calls the API as a shop would. After an error it does nothing more.
class DemoShop {
 public:
  using Json = nlohmann::json;

  DemoShop(std::string url, std::string key) : url_(std::move(url)), key_(std::move(key)) {}

  absl::Status Run() {
    for (int member = 1; member <= 3; ++member) Subscribe(absl::StrCat("member-", member));
    for (int number = 0; number < kDemoPayments; ++number) Sell(number);
    Pay({{"payment_method", "pm_sandbox_ok"}, {"capture_method", "CAPTURE_METHOD_MANUAL"}});
    Pay({{"hosted_page", true}, {"return_url", url_ + "/console/"}, {"action_timeout", "82800s"}});
    Pay(Json::object());
    Create({{"payment_method", "pm_sandbox_unknown"}});
    // Nothing is served there, so its deliveries fail.
    Call("/v1/webhookEndpoints", {{"url", url_ + "/demo/webhooks"}});
    const std::string disputed = Pay({{"payment_method", "pm_sandbox_dispute_lost"}});
    while (status_.ok() && Call("/v1/disputes?payment_id=" + disputed)["disputes"].empty())
      absl::SleepFor(absl::Milliseconds(100));
    return status_;
  }

 private:
  Json Call(const std::string& path, const Json& body = nullptr) {
    if (!status_.ok()) return {};
    const absl::StatusOr<HttpResponse> response = BlockOn(
        http_.Send({.url = url_ + path,
                    .method = body.is_null() ? "GET" : "POST",
                    .headers = {"Authorization: Bearer " + key_, "Content-Type: application/json",
                                "Idempotency-Key: " + RandomHex(16)},
                    .body = body.is_null() ? "" : body.dump(),
                    .deadline = deadline_}));
    status_ = !response.ok() || response->status < 300
                  ? response.status()
                  : absl::InternalError("the demo was refused: " + response->body);
    return status_.ok() ? Json::parse(response->body) : Json();
  }

  static std::string TextAt(const Json& object, const char* pointer) {
    return object.is_null() ? "" : object.value(Json::json_pointer(pointer), "");
  }

  template <typename Choices>
  auto OneOf(const Choices& choices) {
    return choices.at(random_() % choices.size());
  }

  std::string Create(const Json& fields) {
    const std::string currency = OneOf(std::array{"EUR", "EUR", "EUR", "EUR", "USD", "USD", "JPY"});
    Json request = {
        {"amount", 900 + (random_() % 240 * 50)},
        {"currency", currency},
        {"description", OneOf(std::array{"Sencha, 200 g", "Cast iron teapot", "Tasting box",
                                         "Gift card", "Darjeeling, first flush", "Bamboo whisk"})},
        {"reference", absl::StrCat("order-", ++orders_)},
        {"payer", absl::StrCat("member-", 4 + (random_() % 90))},
        {"metadata", {{"channel", OneOf(std::array{"web", "web", "app"})}}}};
    request.update(fields);
    return TextAt(Call("/v1/payments", request), "/payment/id");
  }

  Json Await(const std::string& id) { return Call(absl::StrCat("/v1/payments/", id, ":wait")); }

  std::string Pay(const Json& fields) { return TextAt(Await(Create(fields)), "/id"); }

  void Refund(const std::string& id, Json fields) {
    fields["payment_id"] = id;
    Call(absl::StrCat("/v1/refunds/", TextAt(Call("/v1/refunds", fields), "/refund/id"), ":wait"));
  }

  void Subscribe(const std::string& payer) {
    const std::string first =
        Pay({{"payment_method", "pm_sandbox_ok"}, {"payer", payer}, {"save_payment_method", true}});
    renewals_.push_back({{"payment_method", TextAt(Await(first), "/saved_method")},
                         {"payer", payer},
                         {"off_session", true},
                         {"description", "Tea club"},
                         {"amount", 1200},
                         {"currency", "EUR"}});
  }

  void Sell(int number) {
    const auto by = [](const std::string& card) {
      return Json{{"payment_method", "pm_sandbox_" + card}};
    };
    Json fields = by("ok");
    if (number % 140 == 25) {
      Pay(by(number > 100 ? "dispute_won" : "dispute_lost"));
    } else if (number % 130 == 129) {
      Pay(OneOf(renewals_));
    } else if (number % 11 == 3) {
      Pay(by(OneOf(std::array{"declined", "declined", "insufficient_funds", "insufficient_funds",
                              "insufficient_funds", "stolen", "3ds"})));
    } else if (number % 13 == 2) {
      fields = by("declined");
      fields["fallbacks"] = {by(OneOf(std::array{"ok", "ok", "ok", "ok", "insufficient_funds"}))};
      fields["fallbacks"][0]["account"] = kDemoBackup;
      Pay(fields);
    } else if (number % 29 == 7) {
      fields["capture_method"] = "CAPTURE_METHOD_MANUAL";
      const std::string id = Pay(fields);
      Call(absl::StrCat("/v1/payments/", id, number % 3 == 0 ? ":cancel" : ":capture"),
           Json::object());
      Await(id);
    } else if (number % 17 == 9) {
      Refund(Pay(fields), number % 2 == 0 ? Json{{"reason", "Returned unopened"}}
                                          : Json{{"reason", "Arrived late"}, {"amount", 500}});
    } else {
      Pay(fields);
    }
  }

  const std::string url_;
  const std::string key_;
  const absl::Time deadline_ = absl::Now() + absl::Minutes(5);
  HttpClient http_;
  absl::Status status_;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same shop every time.
  std::minstd_rand random_{1};
  int orders_ = 1000;
  std::vector<Json> renewals_;
};

}  // namespace

absl::Status FillDemo(Settings& settings, Pool& pool, const std::string& api_key) {
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool));
  Account backup{kDemoBackup, std::string(kSandboxName)};
  backup.priority = 1;
  ABSL_RETURN_IF_ERROR(AccountEditor(pool, *accounts).Add(backup, {}));

  Settings filling = settings;
  // The sandbox's statement is made once the payments have their dates.
  filling.processor_sync_interval = absl::Hours(24);
  filling.transport.tls = {};
  absl::Notification filled;
  absl::Status status;
  ABSL_RETURN_IF_ERROR(Serve(filling, filled, [&](const Address& /*grpc*/, const Address* http) {
    settings.http_listen = *http;
    status = DemoShop("http://" + http->ToString(), api_key).Run();
    filled.Notify();
  }));
  ABSL_RETURN_IF_ERROR(status);
  return pool.Transact([](Session& session) -> absl::Status {
    ABSL_RETURN_IF_ERROR(session.Run(app_sql::kSpreadOverMonth));
    ABSL_RETURN_IF_ERROR(session.Run(app_sql::kWantStatement));
    return session.Run(app_sql::kInventDiscrepancy);
  });
}

}  // namespace oncepay
