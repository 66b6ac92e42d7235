#include "cli/import.h"

#include <unistd.h>

#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "cli/earlier_payments.h"
#include "cli/files.h"
#include "cli/import_report.h"

namespace oncepay::cli {
namespace {

// With a key and a reference each, they fill the `reference_numbers` of one call.
constexpr int kRowsAtOnce = 500;
constexpr size_t kBytesAtOnce = size_t{2} << 20;

// A field that the row leaves empty may have been filled in by the server, or by a confirm.
bool CouldHaveCreated(const pb::CreatePaymentRequest& request, const pb::Payment& payment) {
  const auto fits = [](const std::string& given, const std::string& held) {
    return given.empty() || given == held;
  };
  return request.amount() == payment.amount() && fits(request.currency(), payment.currency()) &&
         (payment.has_redact_time() || (fits(request.customer(), payment.customer()) &&
                                        fits(request.payment_method(), payment.payment_method()) &&
                                        request.description() == payment.description()));
}

// Not the server's advice to use a new key, which would change the reference too.
absl::Status AlreadyHeld(std::string_view id) {
  return absl::AlreadyExistsError(
      absl::StrCat("its key or reference belongs to ", id,
                   ", which differs from this row; if that is this row's payment, remove the row, "
                   "since a new key would pay it again"));
}

bool IsTheRowsFault(const absl::Status& status) {
  return !UnknownOutcomeKey(status) &&
         (absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
          absl::IsAlreadyExists(status));
}

absl::Status StoppedAt(const PaymentRow& row, const absl::Status& cause) {
  return {UnknownOutcomeKey(cause) ? absl::StatusCode::kUnavailable : cause.code(),
          absl::StrCat("Stopped at line ", row.line, ": ", cause.message(),
                       " Run this again to go on; no row is paid twice.")};
}

std::vector<PaymentRow> NextRows(PaymentFile& file) {
  std::vector<PaymentRow> rows;
  for (size_t bytes = 0; rows.size() < kRowsAtOnce && bytes < kBytesAtOnce;) {
    std::optional<PaymentRow> row = file.Next();
    if (!row) break;
    if (const auto* item = std::get_if<Item>(&row->content)) bytes += item->ByteSizeLong();
    rows.push_back(*std::move(row));
  }
  return rows;
}

class Importer {
 public:
  Importer(const Client& client, const ImportOptions& options, ImportReport& report)
      : client_(client), options_(options), report_(report) {}

  absl::Status Run(PaymentFile& file) {
    for (size_t done = 0; std::cmp_less(done, file.rows());) {
      std::vector<PaymentRow> rows = NextRows(file);
      ABSL_RETURN_IF_ERROR(Send(rows));
      done += rows.size();
      if (file.rows() <= kRowsAtOnce) continue;
      const bool overwrite = isatty(STDERR_FILENO) != 0 && std::cmp_less(done, file.rows());
      std::cerr << absl::StrCat(done, " of ", file.rows(), " rows", overwrite ? "\r" : "\n");
    }
    return absl::OkStatus();
  }

 private:
  using Result = absl::StatusOr<pb::CreatePaymentResponse>;

  // The answer for each item that is in no doubt.
  std::vector<Result> Create(const std::vector<PaymentRow>& rows) const {
    pb::BatchCreatePaymentsRequest batch;
    std::vector<Result> rehearsed;
    for (const PaymentRow& row : rows) {
      const auto* item = std::get_if<Item>(&row.content);
      if (item == nullptr || !row.doubt.ok()) continue;
      if (options_.dry_run) {
        pb::Payment& payment = *rehearsed.emplace_back(std::in_place)->mutable_payment();
        payment.set_amount(item->request().amount());
        payment.set_currency(item->request().currency());
      } else {
        auto& request = *(*batch.add_items() = *item).mutable_request();
        request.set_off_session(options_.off_session);
        request.set_account(options_.account);
      }
    }
    return batch.items().empty() ? rehearsed : client_.BatchCreatePayments(std::move(batch));
  }

  absl::Status Send(std::vector<PaymentRow>& rows) {
    EarlierPayments earlier(client_);
    if (!options_.dry_run) {
      if (const absl::Status status = earlier.DoubtRespeltNumbers(rows); !status.ok())
        return StoppedAt(rows.front(), status);
    }
    std::vector<Result> results = Create(rows);
    has_given_up_ = false;
    absl::Status stop;
    for (auto result = results.begin(); const PaymentRow& row : rows) {
      if (std::holds_alternative<Total>(row.content)) report_.Skipped(row);
      if (const auto* fault = std::get_if<absl::Status>(&row.content)) report_.Refused(row, *fault);
      if (!std::holds_alternative<Item>(row.content)) continue;
      const absl::Status status =
          row.doubt.ok() ? Count(row, std::move(*result++)) : CountIfPaid(row, earlier);
      if (status.ok()) continue;
      if (IsTheRowsFault(status)) {
        report_.Refused(row, status);
        continue;
      }
      report_.Unknown(row, status);
      stop.Update(StoppedAt(row, status));
    }
    return stop;
  }

  absl::Status Count(const PaymentRow& row, Result result) {
    const std::string holder = ErrorDetail(result.status(), "resource_id");
    pb::Payment payment;
    if (ErrorReason(result.status()) == "REFERENCE_ALREADY_USED") {
      // A rerun after the key has expired, unless it is some other payment.
      ABSL_ASSIGN_OR_RETURN(payment, client_.GetPayment(holder));
      if (!CouldHaveCreated(std::get<Item>(row.content).request(), payment))
        return AlreadyHeld(holder);
    } else if (ErrorReason(result.status()) == "IDEMPOTENCY_KEY_REUSED") {
      return AlreadyHeld(holder);
    } else {
      ABSL_RETURN_IF_ERROR(result.status());
      payment.Swap(result->mutable_payment());
    }
    return Accept(row, std::move(payment), /*is_replay=*/result.ok() && result->replayed(),
                  /*is_new=*/result.ok() && !result->replayed());
  }

  // Such a row is never sent, since it would be paid anew if its payment failed meanwhile.
  absl::Status CountIfPaid(const PaymentRow& row, const EarlierPayments& earlier) {
    if (options_.dry_run) return row.doubt;
    const pb::CreatePaymentRequest& request = std::get<Item>(row.content).request();
    ABSL_ASSIGN_OR_RETURN(std::optional<pb::Payment> holder, earlier.HolderOf(request.reference()));
    if (!holder) return row.doubt;
    if (!CouldHaveCreated(request, *holder)) return AlreadyHeld(holder->id());
    return Accept(row, *std::move(holder), /*is_replay=*/false, /*is_new=*/false);
  }

  absl::Status Accept(const PaymentRow& row, pb::Payment payment, bool is_replay, bool is_new) {
    if (options_.wait && (is_replay || payment.status() == pb::PAYMENT_STATUS_PROCESSING)) {
      // One time-out for all the rows that were sent together.
      ABSL_ASSIGN_OR_RETURN(payment, has_given_up_ ? client_.GetPayment(payment.id())
                                                   : client_.WaitPayment(payment.id()));
      has_given_up_ |= payment.status() == pb::PAYMENT_STATUS_PROCESSING;
    } else if (is_replay) {
      payment.clear_status();  // It is that of the first answer.
    }
    report_.Accepted(row, payment, is_new);
    return absl::OkStatus();
  }

  const Client& client_;
  const ImportOptions& options_;
  ImportReport& report_;
  bool has_given_up_ = false;
};

}  // namespace

absl::Status Import(const Client& client, const ImportOptions& options) {
  if (options.wait && options.dry_run)
    return absl::InvalidArgumentError("--dry-run sends nothing to --wait for");
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(options.path));
  ABSL_ASSIGN_OR_RETURN(PaymentFile file, PaymentFile::Open(text, options.currency));
  ImportReport report(options);
  ABSL_RETURN_IF_ERROR(report.OpenResults());
  for (const auto& [position, heading] : file.columns().ignored()) ImportReport::Ignored(heading);
  absl::Status status = Importer(client, options, report).Run(file);
  status.Update(report.Finish());
  return status;
}

}  // namespace oncepay::cli
