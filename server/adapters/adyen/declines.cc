#include "adapters/adyen/declines.h"

#include "absl/strings/numbers.h"

namespace oncepay {
namespace {

struct RefusalReason {
  std::string_view code;
  std::string_view name;
  pb::FailureAdvice advice;
};

constexpr pb::FailureAdvice kLater = pb::FAILURE_ADVICE_RETRY_LATER;
constexpr pb::FailureAdvice kAsk = pb::FAILURE_ADVICE_ASK_PAYER;
constexpr pb::FailureAdvice kNever = pb::FAILURE_ADVICE_NEVER_RETRY;

// Named as at Stripe, where it has the same.
constexpr auto kReasons = std::to_array<RefusalReason>({
    {"2", "generic_decline", kLater},
    {"3", "call_issuer", kAsk},
    {"4", "processing_error", kLater},
    {"5", "blocked_card", kNever},
    {"6", "expired_card", kAsk},
    {"7", "invalid_amount", kAsk},
    {"8", "invalid_number", kNever},
    {"9", "issuer_not_available", kLater},
    {"10", "card_not_supported", kAsk},
    {"11", "authentication_failed", kAsk},
    {"12", "insufficient_funds", kLater},
    {"14", "fraudulent", kNever},
    {"20", "fraudulent", kNever},
    {"21", "not_submitted", kLater},
    {"22", "fraudulent", kNever},
    {"23", "transaction_not_allowed", kNever},
    {"24", "incorrect_cvc", kAsk},
    {"25", "restricted_card", kNever},
    {"26", "revocation_of_authorization", kNever},
    {"31", "fraudulent", kNever},
    {"38", "authentication_required", kAsk},
    {"46", "excessive_retries", kNever},
    {"50", "token_revoked", kNever},
});

}  // namespace

Outcome DeclineOf(const Json& answer) {
  const std::string code = Word(answer, "refusalReasonCode");
  const auto* known = std::ranges::find(kReasons, code, &RefusalReason::code);
  Outcome outcome{.state = Outcome::State::kFailed,
                  .failure_code = code.empty() || code == "0" ? "refused" : "refused_" + code,
                  .processor_reference = Word(answer, "pspReference"),
                  .failure_message = Sentence(Member(answer, "refusalReason")),
                  .advice = kAsk};
  if (known != kReasons.end())
    std::tie(outcome.failure_code, outcome.advice) = std::tie(known->name, known->advice);

  // Mastercard's, as in "03: Do not try again". It only ever allows less.
  const std::string advice =
      Sentence(Member(Member(answer, "additionalData"), "merchantAdviceCode"));
  int number = 0;
  if (!absl::SimpleAtoi(advice.substr(0, 2), &number)) return outcome;
  outcome.must_wait = number >= 24 && number <= 30;
  if (number != 2 && !outcome.must_wait)
    outcome.advice = std::max(outcome.advice, number == 3 || number == 21 ? kNever : kAsk);
  return outcome;
}

}  // namespace oncepay
