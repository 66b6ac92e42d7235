#include "adapters/adyen/webhooks.h"

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "adapters/adyen/methods.h"
#include "adapters/adyen/report.h"
#include "base/crypto.h"
#include "base/errors.h"

namespace oncepay {
namespace {

std::string TextOf(const Json& value) {
  return value.is_string()           ? value.get<std::string>()
         : value.is_number_integer() ? value.dump()
                                     : "";
}

std::string SignedTextOf(const Json& item) {
  const Json& amount = Member(item, "amount");
  return absl::StrJoin(
      {TextOf(Member(item, "pspReference")), TextOf(Member(item, "originalReference")),
       TextOf(Member(item, "merchantAccountCode")), TextOf(Member(item, "merchantReference")),
       TextOf(Member(amount, "value")), TextOf(Member(amount, "currency")),
       TextOf(Member(item, "eventCode")), TextOf(Member(item, "success"))},
      ":");
}

absl::Status CheckSignature(std::string_view text, std::string_view signature,
                            const std::vector<std::string>& hex_keys) {
  for (const std::string& hex : hex_keys) {
    std::string key;
    if (absl::HexStringToBytes(hex, &key) &&
        SecretsAreEqual(signature, absl::Base64Escape(HmacSha256(key, text))))
      return absl::OkStatus();
  }
  return CallerError(absl::StatusCode::kInvalidArgument, "SIGNATURE_INVALID",
                     "The signature matches no --adyen-hmac-key.");
}

// Its `eventId` is the pspReference of the payment that has stored the card.
std::vector<Notification> ReadTokenWebhook(const Json& json, const std::string& merchant) {
  const Json& data = Member(json, "data");
  const std::string type = Word(json, "type", ".");
  const SeenMethod method{Word(data, "storedPaymentMethodId"), Word(data, "shopperReference"),
                          SomeCard()};
  const std::string payment = Word(json, "eventId", "_.");
  // Any other shopper is not one that we have made.
  if (Word(data, "merchantAccount", kMerchantSigns) != merchant || method.token.empty() ||
      !method.customer.starts_with(kCustomerNamePrefix))
    return {};
  const std::string id = DerivedId("", absl::StrCat(type, " ", payment, " ", method.token));
  std::vector<Notification> all;
  if (type != "recurring.token.created") all.push_back({id, method.token, Hint::kMethodChanged});
  // A payment updates a token if the payer gives the same card with a new expiry date.
  if (type != "recurring.token.disabled" && !payment.empty())
    all.push_back(
        {id, payment,
         SeenAttempt{
             {.state = Outcome::State::kSaved, .processor_reference = payment, .method = method}}});
  return all;
}

// The notifications that one item stands for.
class ItemReader {
 public:
  ItemReader(const Json& item, std::vector<Notification>& all)
      : id_(DerivedId("", SignedTextOf(item))),
        event_(Word(item, "eventCode")),
        own_(Word(item, "pspReference", "_.")),
        original_(Word(item, "originalReference", "_.")),
        ours_(Word(item, "merchantReference", "_.")),
        amount_(FromAdyenAmount(Signed(Member(item, "amount"), "value"),
                                Word(Member(item, "amount"), "currency"))
                    .value_or(0)),
        succeeded_(Word(item, "success") == "true"),
        all_(all) {}

  void Read(const std::string& merchant) {
    using enum Outcome::State;
    if (own_.empty()) return;
    if (event_ == "AUTHORISATION") {
      // Why it was refused is not signed.
      if (NamesAttempt())
        AddAttempt(succeeded_ ? kAuthorized : kFailed, succeeded_ ? "" : kBareDecline);
    } else if (event_ == "REFUND") {
      AddRefund(succeeded_ ? kSucceeded : kFailed, succeeded_ ? "" : "refund_refused");
    } else if (event_ == "CAPTURE") {
      if (!succeeded_ || amount_ > 0)
        AddAttempt(succeeded_ ? kSucceeded : kAuthorized, succeeded_ ? "" : "capture_refused");
    } else if (event_ == "CANCELLATION") {
      AddAttempt(succeeded_ ? kCanceled : kAuthorized, succeeded_ ? "" : "cancel_refused");
    } else if (succeeded_) {
      ReadUnasked(merchant);
    }
  }

 private:
  void ReadUnasked(const std::string& merchant) {
    using enum Outcome::State;
    if (event_ == "TECHNICAL_CANCEL") {
      // Its own reference is never the payment's.
      own_.clear();
      if (original_.starts_with("pay_")) ours_ = std::exchange(original_, "");
      AddAttempt(kCanceled, "");
    } else if (event_ == "EXPIRE") {
      AddAttempt(kCanceled, "authorization_expired");
    } else if (event_ == "CAPTURE_FAILED") {
      Add(Payment(), SeenAttempt{{kCaptureFailed}});
    } else if (event_ == "REFUND_FAILED" || event_ == "REFUNDED_REVERSED") {
      AddRefund(kFailed, absl::AsciiStrToLower(event_));
    } else if (event_ == "CANCEL_OR_REFUND") {
      // Which it was is not signed. Only the one that fits the payment has any effect.
      AddAttempt(kCanceled, "");
      AddRefund(kSucceeded, "");
    } else if (event_ == "REPORT_AVAILABLE") {
      if (const std::string payout = AdyenPayoutOf(merchant, own_); !payout.empty())
        all_.push_back({id_, "", SeenPayout{payout}});
    } else {
      ReadDispute();
    }
  }

  void ReadDispute() {
    pb::Dispute dispute;
    const bool is_second = event_ == "SECOND_CHARGEBACK";
    const bool is_arbitration =
        event_.starts_with("PREARBITRATION_") || event_.starts_with("SCHEME_ARBITRATION_");
    dispute.set_inquiry(event_ == "REQUEST_FOR_INFORMATION");
    if (dispute.inquiry() || event_ == "NOTIFICATION_OF_CHARGEBACK" || event_ == "CHARGEBACK") {
      dispute.set_status(pb::DISPUTE_STATUS_OPEN);
    } else if (event_ == "CHARGEBACK_REVERSED" || (is_arbitration && event_.ends_with("_WON"))) {
      dispute.set_status(pb::DISPUTE_STATUS_WON);
    } else if (is_second || (is_arbitration && event_.ends_with("_LOST"))) {
      dispute.set_status(pb::DISPUTE_STATUS_LOST);
    }
    if (dispute.status() == pb::DISPUTE_STATUS_UNSPECIFIED || amount_ <= 0) return;
    dispute.set_processor_reference(AdyenDisputeOf(Payment(), is_second));
    dispute.set_reason(dispute.inquiry() ? "request_for_information"
                       : is_second       ? "second_chargeback"
                                         : "chargeback");
    dispute.set_amount(amount_);
    dispute.set_withdrawn_amount(HoldsMoney(dispute) ? amount_ : 0);
    Add(Payment(), dispute);
  }

  // Adyen's sources differ on whether a modification has its own merchantReference, or its
  // payment's.
  bool NamesAttempt() const { return ours_.starts_with("pay_"); }
  const std::string& Payment() const { return original_.empty() ? own_ : original_; }

  void AddAttempt(Outcome::State state, std::string_view code) {
    const std::string& operation = ours_.starts_with("op_") ? ours_ : own_;
    Outcome outcome{state, amount_, std::string(code), Payment()};
    if (event_ == "AUTHORISATION") outcome.method.summary = SomeCard();
    Add(NamesAttempt() ? ours_ : Payment(),
        SeenAttempt{outcome, original_.empty() ? "" : operation});
  }

  void AddRefund(Outcome::State state, std::string code) {
    if (amount_ <= 0) return;
    const bool is_named = ours_.starts_with("ref_") || ours_.starts_with("op_");
    Add(Payment(), SeenRefund{{state, 0, std::move(code), own_},
                              is_named ? ours_ : std::string(kUnnamedRefund),
                              amount_});
  }

  void Add(const std::string& reference, decltype(Notification::word) word) {
    if (!reference.empty())
      all_.push_back({absl::StrCat(id_, "-", word.index()), reference, std::move(word)});
  }

  const std::string id_;
  const std::string event_;
  // Adyen's ids for this and for the payment that it changes, and our reference.
  std::string own_;
  std::string original_;
  std::string ours_;
  const int64_t amount_;
  const bool succeeded_;
  std::vector<Notification>& all_;
};

}  // namespace

absl::StatusOr<std::vector<Notification>> ParseAdyenWebhook(const ProcessorCredentials& credentials,
                                                            std::string_view body,
                                                            std::string_view body_signature) {
  const Json json = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (Word(json, "type", ".").starts_with("recurring.token.")) {
    ABSL_RETURN_IF_ERROR(CheckSignature(body, body_signature, credentials.webhook_secrets));
    return ReadTokenWebhook(json, credentials.merchant_account);
  }
  const Json& items = Member(json, "notificationItems");
  if (!items.is_array() || items.empty()) {
    return CallerError(absl::StatusCode::kInvalidArgument, "MALFORMED_REQUEST",
                       "The body is not one of Adyen's standard or token webhooks, in JSON.");
  }
  std::vector<Notification> all;
  for (const Json& wrapped : items) {
    const Json& item = Member(wrapped, "NotificationRequestItem");
    ABSL_RETURN_IF_ERROR(CheckSignature(
        SignedTextOf(item), TextOf(Member(Member(item, "additionalData"), "hmacSignature")),
        credentials.webhook_secrets));
    // The fields are signed with colons between them, so one that holds a colon could pass for two.
    const bool is_plain = std::ranges::count(SignedTextOf(item), ':') ==
                          7 + std::ranges::count(TextOf(Member(item, "merchantReference")), ':');
    // A company's webhook has all of its merchant accounts.
    if (is_plain &&
        Word(item, "merchantAccountCode", kMerchantSigns) == credentials.merchant_account)
      ItemReader(item, all).Read(credentials.merchant_account);
  }
  return all;
}

}  // namespace oncepay
