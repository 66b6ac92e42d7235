#include "adapters/stripe/advice.h"

#include <algorithm>
#include <array>

#include "domain/transition.h"

namespace oncepay {

pb::FailureAdvice AdviceOn(const StripeFailure& failure) {
  constexpr auto kNever = std::to_array<std::string_view>(
      {"do_not_try_again", "fraudulent", "incorrect_number", "invalid_account", "invalid_number",
       "lost_card", "merchant_blacklist", "pickup_card", "restricted_card",
       "revocation_of_all_authorizations", "revocation_of_authorization", "security_violation",
       "stolen_card", "stop_payment_order", "transaction_not_allowed"});
  // Not card_declined: it is all that is left of any decline once its own code has been cleared.
  constexpr auto kLater = std::to_array<std::string_view>(
      {"approve_with_id", "card_velocity_exceeded", kChargeTimedOut, "do_not_honor",
       "generic_decline", "insufficient_funds", "issuer_not_available", "processing_error",
       "reenter_transaction", "try_again_later", "withdrawal_count_limit_exceeded"});
  if (failure.advice_code == "do_not_try_again" || std::ranges::count(kNever, failure.code) > 0)
    return pb::FAILURE_ADVICE_NEVER_RETRY;
  return failure.advice_code != "confirm_card_data" && std::ranges::count(kLater, failure.code) > 0
             ? pb::FAILURE_ADVICE_RETRY_LATER
             : pb::FAILURE_ADVICE_ASK_PAYER;
}

}  // namespace oncepay
