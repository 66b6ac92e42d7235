// One libFuzzer target for every parser of ours; the first byte picks which. scripts/fuzz runs it.

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "adapters/adyen/declines.h"
#include "adapters/adyen/report.h"
#include "adapters/adyen/webhooks.h"
#include "adapters/stripe/answer.h"
#include "adapters/stripe/events.h"
#include "auth/xfcc.h"
#include "base/crypto.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/amount.h"
#include "cli/payment_file.h"
#include "domain/resources.h"
#include "idempotency/key.h"
#include "payments/paging.h"
#include "payments/v1/payment_service.pb.h"
#include "transport/http/binding.h"
#include "transport/http/problem.h"
#include "transport/http/request_json.h"

namespace oncepay::test {
namespace {

void FuzzKey(std::string_view text) {
  const auto key = KeyFromHeaders("/m", {{"idempotency-key", text}}, /*required=*/true);
  if (key.ok())
    ABSL_CHECK(HashKey("/m", " " + std::string(text) + "\t").value_or("") == (*key)->hash);
  if (const auto time = FirstSentFromHeaders({{"idempotency-first-sent", text}}); time.ok())
    ABSL_CHECK(*time >= absl::UnixEpoch());
}

void FuzzPageToken(std::string_view text) {
  if (const auto cursor = FromPageToken(text, "query"); cursor.ok())
    ABSL_CHECK(IsPrintableAscii(cursor->id));
  if (text.size() > 100 || !std::ranges::all_of(text, absl::ascii_isgraph)) return;
  const std::string token = ToPageToken(
      {absl::FromUnixMicros(static_cast<int64_t>(text.size())), std::string(text)}, "query");
  ABSL_CHECK(FromPageToken(token, "query").value().id == text);
  ABSL_CHECK(!FromPageToken(token, "other").ok());
}

void FuzzXfcc(std::string_view text) {
  if (const auto user = UserFromXfcc(text); user.ok()) ABSL_CHECK(!user->user.empty());
  // Whatever a caller puts in front of the proxy's element, it cannot choose the user.
  for (const char* appended :
       {",By=a;URI=real", R"(,By=a;Subject="";URI=real)", R"(,Subject="CN=b";URI="real")"}) {
    ABSL_CHECK(UserFromXfcc(std::string(text) + appended).value_or(Identity{"real"}).user ==
               "real");
  }
}

void FuzzAmount(std::string_view text) {
  for (const char* currency : {"JPY", "USD", "KWD", "CLF"}) {
    const auto amount = cli::ParseAmount(text, currency);
    if (amount.ok())
      ABSL_CHECK(cli::ParseAmount(FormatAmount(*amount, currency), currency) == amount);
  }
}

void FuzzPaymentFile(std::string_view text) {
  for (const char* header : {"", "key,amount,description,metadata.a\n"}) {
    const std::string content = header + std::string(text);
    auto file = cli::PaymentFile::Open(content, "USD");
    if (!file.ok()) continue;
    for (int i = 0; i < file->rows(); ++i) {
      const cli::PaymentRow row = file->Next().value();
      const auto* item = std::get_if<cli::Item>(&row.content);
      ABSL_CHECK(row.line > 1 && (item == nullptr || !item->request().reference().empty()));
    }
  }
}

void FuzzStripeAnswer(std::string_view text) {
  for (const int status : {200, 402, 429}) {
    const StripeAnswer<StripeIntent> answer(
        StripeResult::Of(HttpResponse{status, std::string(text)}));
    ABSL_CHECK(IsPrintableAscii(answer.error + answer.object.id + answer.object.failure.code +
                                answer.object.redirect_url));
    ABSL_CHECK(TextProblem(answer.refusal.message, limits::kFailureMessage).empty());
    ABSL_CHECK(status != 429 || answer.kind == StripeResult::Kind::kUnknown);
    ABSL_CHECK(FromStripeAmount(answer.object.amount_received, "MGA").value_or(0) >= 0);
  }
}

void FuzzStripeWebhook(std::string_view text) {
  const absl::Time now = absl::FromUnixSeconds(1000);
  ABSL_CHECK(!ReasonOf(CheckStripeSignature(text, "{}", {"whsec_a"}, now)).empty());
  const std::string signature =
      "t=1000,v1=" + absl::BytesToHexString(HmacSha256("whsec_a", absl::StrCat("1000.", text)));
  ABSL_CHECK(
      CheckStripeSignature(absl::StrCat(text, ",", signature), text, {"whsec_b", "whsec_a"}, now)
          .ok());
  for (const char* start : {"", R"({"id":"evt_1","type":"charge.succeeded","data":{"object":)"}) {
    const StripeEvent event = StripeEvent::From(nlohmann::json::parse(
        absl::StrCat(start, text, *start == 0 ? "" : "}}"), nullptr, /*allow_exceptions=*/false));
    ABSL_CHECK(IsPrintableAscii(event.id + event.reference));
    ABSL_CHECK(event.reference.size() <= limits::kName);
  }
  const StripeSession session =
      StripeSession::From(nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false));
  ABSL_CHECK(IsPrintableAscii(session.id + session.url + session.intent.method.token +
                              session.intent.method.summary.last4()));
}

void FuzzAdyen(std::string_view text) {
  ABSL_CHECK(!ReasonOf(ParseAdyenWebhook({.webhook_secrets = {"00"}}, text).status()).empty());
  const Outcome declined =
      DeclineOf(nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false));
  ABSL_CHECK(IsPrintableAscii(declined.failure_code + declined.processor_reference));
  const auto lines = ParseAdyenReport(
      absl::StrCat(
          "Creation Date,TimeZone,Net Currency,Net Debit (NC),Net Credit (NC),Gross Currency,Gross "
          "Debit (GC),"
          "Gross Credit (GC),Type,Psp Reference,Modification Reference\n2026-01-01 00:00:00,CET,",
          text),
      "M_batch_1");
  for (const StatementLine& line : lines.value_or(std::vector<StatementLine>())) {
    ABSL_CHECK(line.shown.gross_amount() - line.shown.fee_amount() == line.shown.net_amount());
    ABSL_CHECK(IsPrintableAscii(line.payment_reference + line.shown.processor_reference()));
  }
}

// A request is refused with a reason, or else means the same when it is printed and read again.
void CheckRead(const absl::Status& status, const google::protobuf::Message& request) {
  ABSL_CHECK(status.ok() || ToProblem(status).status / 100 == 4);
  ABSL_CHECK(status.ok() || !ReasonOf(status).empty());
  if (!status.ok()) return;
  const std::unique_ptr<google::protobuf::Message> again(request.New());
  ABSL_CHECK(ReadJson(ToJson(request), *again).ok());
  ABSL_CHECK(again->ByteSizeLong() == request.ByteSizeLong());
}

void FuzzTarget(std::string_view text) {
  const auto& service = *pb::GetPaymentRequest::descriptor()->file()->service(0);
  const size_t mark = std::min(text.find('?'), text.size());
  const std::string path = "/v1/" + std::string(text.substr(0, mark));
  std::set<std::string> methods;
  for (int i = 0; i < service.method_count(); ++i) {
    const Binding route(*service.method(i));
    const std::optional<Form> in_path = route.Match(path);
    if (!in_path) continue;
    ABSL_CHECK(methods.insert(route.http_method()).second) << "two routes match";
    const std::unique_ptr<google::protobuf::Message> request(
        google::protobuf::MessageFactory::generated_factory()
            ->GetPrototype(service.method(i)->input_type())
            ->New());
    const Form query = DecodeForm(text.substr(std::min(mark + 1, text.size())));
    ABSL_CHECK(DecodeForm(EncodeForm(query)) == query);
    absl::Status status = ReadParameters(query, *request);
    status.Update(ReadParameters(*in_path, *request));
    CheckRead(status, *request);
  }
}

void FuzzBody(std::string_view text) {
  for (const char* start : {"", R"({"items":[{"request":{)"}) {
    pb::BatchCreatePaymentsRequest request;
    CheckRead(ReadJson(absl::StrCat(start, text, *start == 0 ? "" : "}}]}"), request), request);
  }
}

}  // namespace
}  // namespace oncepay::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace test = oncepay::test;
  constexpr std::array kParsers = {test::FuzzKey,    test::FuzzPageToken,   test::FuzzXfcc,
                                   test::FuzzAmount, test::FuzzPaymentFile, test::FuzzStripeAnswer,
                                   test::FuzzTarget, test::FuzzBody,        test::FuzzStripeWebhook,
                                   test::FuzzAdyen};
  if (size > 0)
    kParsers.at(data[0] % kParsers.size())({reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
