#include "cli/import.h"

#include <unistd.h>

#include <iostream>
#include <map>
#include <span>

#include "absl/numeric/int128.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/amount.h"
#include "cli/files.h"
#include "cli/output.h"
#include "cli/payment_file.h"

namespace oncepay::cli {
namespace {

constexpr int kRowsAtOnce = 500;
constexpr size_t kBytesAtOnce = size_t{2} << 20;

// A field that the row leaves empty may have been filled in by the server, or by a confirm.
bool CouldHaveCreated(const pb::CreatePaymentRequest& request, const pb::Payment& payment) {
  const auto fits = [](const std::string& given, const std::string& held) {
    return given.empty() || given == held;
  };
  return request.amount() == payment.amount() && fits(request.currency(), payment.currency()) &&
         fits(request.customer(), payment.customer()) &&
         fits(request.payment_method(), payment.payment_method()) &&
         request.description() == payment.description();
}

// Not the server's advice to use a new key, which would change the reference too.
absl::Status AlreadyHeld(std::string_view id) {
  return absl::AlreadyExistsError(
      absl::StrCat("its key or reference belongs to ", id,
                   ", which differs from this row; if that is this row's payment, remove the row, "
                   "since a new key would pay it again"));
}

class Importer {
 public:
  Importer(const Client& client, const ImportOptions& options)
      : client_(client), options_(options) {}

  absl::Status Run(const std::vector<PaymentRow>& rows) {
    absl::Status status;
    for (std::span<const PaymentRow> rest = rows; !rest.empty() && status.ok();) {
      pb::BatchCreatePaymentsRequest batch;
      size_t count = 0;
      for (size_t bytes = 0; count < rest.size() && batch.items_size() < kRowsAtOnce; ++count) {
        if (!rest[count].item.ok()) continue;
        bytes += rest[count].item->ByteSizeLong();
        if (bytes > kBytesAtOnce && !batch.items().empty()) break;
        *batch.add_items() = *rest[count].item;
      }
      status = Send(rest.first(count), std::move(batch));
      rest = rest.subspan(count);
      if (rows.size() > kRowsAtOnce)
        std::cerr << rows.size() - rest.size() << " of " << rows.size() << " rows"
                  << (isatty(STDERR_FILENO) != 0 && !rest.empty() ? '\r' : '\n');
    }
    PrintSummary();
    if (!status.ok()) return status;
    return refused_ == 0
               ? absl::OkStatus()
               : absl::AbortedError(
                     "Some rows were refused. A rerun is safe while each row keeps its key.");
  }

 private:
  absl::Status Send(std::span<const PaymentRow> rows, pb::BatchCreatePaymentsRequest batch) {
    std::vector<absl::StatusOr<pb::CreatePaymentResponse>> results(batch.items_size(),
                                                                   pb::CreatePaymentResponse());
    if (!options_.dry_run && !results.empty())
      results = client_.BatchCreatePayments(std::move(batch));
    absl::Status stop;
    auto result = results.begin();
    for (const PaymentRow& row : rows) {
      const absl::Status status =
          row.item.ok() ? Count(row.item->request(), *result++) : row.item.status();
      if (status.ok()) continue;
      const bool is_the_rows_fault = absl::IsInvalidArgument(status) ||
                                     absl::IsFailedPrecondition(status) ||
                                     absl::IsAlreadyExists(status);
      if (is_the_rows_fault && !UnknownOutcomeKey(status)) {
        ++refused_;
        std::cerr << "line " << row.line << ": " << ForTerminal(status.message()) << '\n';
      } else if (stop.ok()) {
        stop =
            absl::Status(UnknownOutcomeKey(status) ? absl::StatusCode::kUnavailable : status.code(),
                         absl::StrCat("Stopped at line ", row.line, ": ", status.message(),
                                      " Run this again to go on; no row is paid twice."));
      }
    }
    return stop;
  }

  absl::Status Count(const pb::CreatePaymentRequest& request,
                     const absl::StatusOr<pb::CreatePaymentResponse>& result) {
    if (ErrorReason(result.status()) == "REFERENCE_ALREADY_USED") {
      // A rerun after the key has expired, unless it is some other payment.
      ABSL_ASSIGN_OR_RETURN(const pb::Payment holder,
                            client_.GetPayment(ErrorDetail(result.status(), "resource_id")));
      if (!CouldHaveCreated(request, holder)) return AlreadyHeld(holder.id());
    } else if (ErrorReason(result.status()) == "IDEMPOTENCY_KEY_REUSED") {
      return AlreadyHeld(ErrorDetail(result.status(), "resource_id"));
    } else if (!result.ok()) {
      return result.status();
    } else if (!result->replayed()) {
      ++created_;
      totals_[options_.dry_run ? request.currency() : result->payment().currency()] +=
          request.amount();
      return absl::OkStatus();
    }
    ++existing_;
    return absl::OkStatus();
  }

  void PrintSummary() const {
    if (options_.json) {
      std::cout << absl::StrCat("{\"", options_.dry_run ? "readable" : "created", "\":", created_,
                                ",\"existing\":", existing_, ",\"refused\":", refused_, "}\n");
      return;
    }
    const std::string totals =
        absl::StrJoin(totals_, ", ", [](std::string* out, const auto& total) {
          absl::StrAppend(out,
                          total.second > INT64_MAX
                              ? "too many"
                              : FormatAmount(static_cast<int64_t>(total.second), total.first),
                          " ", total.first);
        });
    std::cout << created_ << (options_.dry_run ? " readable" : " created")
              << (totals.empty() ? "" : " (" + ForTerminal(totals) + ")") << ", "
              << (options_.dry_run ? "" : absl::StrCat(existing_, " already there, ")) << refused_
              << " refused\n";
  }

  const Client& client_;
  const ImportOptions& options_;
  int created_ = 0;
  int existing_ = 0;
  int refused_ = 0;
  std::map<std::string, absl::int128> totals_;
};

}  // namespace

absl::Status Import(const Client& client, const ImportOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(options.path));
  ABSL_ASSIGN_OR_RETURN(const std::vector<PaymentRow> rows,
                        ParsePaymentFile(text, options.currency));
  return Importer(client, options).Run(rows);
}

}  // namespace oncepay::cli
