
#include "adapters/sandbox/lines.h"

#include "absl/strings/ascii.h"
#include "adapters/sandbox/sandbox.h"
#include "base/crypto.h"

namespace oncepay {
namespace {

constexpr int64_t kChargebackFee = 1500;

// 3%, rounded down.
int64_t FeeOn(int64_t amount) { return (amount / 100 * 3) + (amount % 100 * 3 / 100); }

}  // namespace

std::vector<StatementLine> SandboxLinesOf(const PaymentRecords& records) {
  const pb::Payment& payment = records.payment;
  std::vector<StatementLine> lines;
  if (payment.processor() != kSandboxName || payment.captured_amount() == 0) return lines;
  const auto add = [&](std::string_view kind, const auto& source,
                       const google::protobuf::Timestamp& time, int64_t gross, int64_t fee = 0) {
    StatementLine& line =
        lines.emplace_back(StatementLine{{}, payment.processor_reference(), gross});
    pb::Settlement& shown = line.shown;
    shown.set_id(DerivedId("txn_", absl::StrCat(kind, source.id())));
    shown.set_kind(kind);
    shown.set_gross_amount(gross);
    shown.set_fee_amount(fee);
    shown.set_net_amount(gross - fee);
    shown.set_currency(payment.currency());
    shown.set_payout(
        absl::StrCat(absl::FormatTime("po_sandbox_%Y%m%d_", ToTime(time), absl::UTCTimeZone()),
                     absl::AsciiStrToLower(payment.currency())));
    shown.set_processor_reference(
        source.processor_reference().empty() ? source.id() : source.processor_reference());
    *shown.mutable_create_time() = time;
  };
  add("charge", payment, payment.capture_time(), payment.captured_amount(),
      FeeOn(payment.captured_amount()));
  for (const pb::Refund& refund : records.refunds) {
    const bool failed_late = refund.failure_code() == kSandboxLateFailure;
    if (failed_late || refund.status() == pb::REFUND_STATUS_SUCCEEDED)
      add("refund", refund, refund.create_time(), -refund.amount());
    if (failed_late) add("refund_failure", refund, refund.update_time(), refund.amount());
  }
  for (const pb::Dispute& dispute : records.disputes) {
    add("dispute", dispute, dispute.create_time(), -dispute.amount(), kChargebackFee);
    if (!HoldsMoney(dispute))
      add("dispute_reversal", dispute, dispute.update_time(), dispute.amount());
  }
  return lines;
}

}  // namespace oncepay
