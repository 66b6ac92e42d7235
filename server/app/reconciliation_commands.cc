#include <iostream>
#include <map>

#include "accounts/shared_rate.h"
#include "app/account_keeper.h"
#include "app/commands.h"
#include "app/listing.h"
#include "base/backoff.h"
#include "finance/reconciler.h"
#include "finance/reports.h"
#include "oncepay/currency.h"
#include "oncepay/time_range.h"
#include "processing/discrepancies.h"

namespace oncepay {
namespace {

constexpr int kMostTries = 6;

struct {
  std::string id;
  std::string note;
  TypedRange range;
  std::string zone = "UTC";
} finance_flags;

nlohmann::ordered_json Shown(int64_t minor_units, const std::string& currency, bool json) {
  if (currency.empty()) return nullptr;
  if (json) return minor_units;
  return FormatAmount(minor_units, currency);
}

void Print(const std::vector<OpenDiscrepancy>& open, bool json) {
  Listing listing({"id", "kind", "found", "user", "payment", "currency", "processor_amount",
                   "expected_amount", "processor", "reference"});
  for (const auto& [shown, user, processor] : open) {
    const auto amount = [&](int64_t minor_units) {
      return Shown(minor_units, shown.currency(), json);
    };
    listing.Add({shown.id(), shown.kind(), ToSecond(ToTime(shown.create_time())), user,
                 shown.payment_id(), shown.currency(), amount(shown.processor_amount()),
                 amount(shown.expected_amount()), processor, shown.processor_reference()});
  }
  listing.Print(json);
  if (open.size() == kMostListedDiscrepancies)
    std::cerr << "Only the oldest " << open.size() << " are shown.\n";
}

absl::Status PrintDiscrepancies(Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto open, ListOpenDiscrepancies(pool));
  Print(open, json);
  return absl::OkStatus();
}

absl::Status PrintPayout(Pool& pool, bool json) {
  Listing listing({"id", "time", "kind", "user", "payment", "currency", "gross", "fee", "net"});
  std::map<std::string, int64_t> totals;
  ABSL_RETURN_IF_ERROR(pool.Use([&](Session& session) {
    return ReadWholePayout(
        session, finance_flags.id, [&](std::string_view user, const pb::Settlement& line) {
          const auto amount = [&](int64_t minor_units) {
            return Shown(minor_units, line.currency(), json);
          };
          listing.Add({line.id(), ToSecond(ToTime(line.create_time())), line.kind(), user,
                       line.payment_id(), line.currency(), amount(line.gross_amount()),
                       amount(line.fee_amount()), amount(line.net_amount())});
          totals[line.currency()] += line.net_amount();
        });
  }));
  if (totals.empty())
    return absl::NotFoundError("no line of that payout has been fetched; see `oncepayd reconcile`");
  listing.Print(json);
  for (const auto& [currency, net] : totals)
    std::cerr << "Paid out: " << FormatMoney(net, currency) << ".\n";
  return absl::OkStatus();
}

absl::Status RunToTheEnd(Reconciler& reconciler, const Period& period, absl::Duration timeout) {
  SyncPlace place{period};
  for (int failures = 0; place.stage != Reconciler::kDone;) {
    absl::StatusOr<SyncPlace> next = reconciler.Step(place, absl::Now() + timeout);
    if (next.ok()) {
      place = *std::move(next);
      failures = 0;
    } else if (++failures < kMostTries) {
      absl::SleepFor(Backoff(failures, absl::Seconds(10)));
    } else {
      return absl::UnavailableError(
          absl::StrCat("the check is unfinished: ", next.status().message()));
    }
  }
  return absl::OkStatus();
}

absl::Status Reconcile(const Settings& settings, Pool& pool, bool json) {
  ABSL_RETURN_IF_ERROR(Check({.processor = settings.processor, .stripe = settings.stripe}));
  ABSL_ASSIGN_OR_RETURN(const Zone zone, Zone::Named(finance_flags.zone));
  ABSL_ASSIGN_OR_RETURN(const TimeRange range, finance_flags.range.NonEmptyIn(zone));
  if (!range.start) return absl::InvalidArgumentError("give --from, or --during");
  if (settings.processor == ProcessorKind::kNone)
    return absl::InvalidArgumentError("give --processor and its key, as for `oncepayd serve`");
  SetLogLevel(Level::kWarning);
  HttpClient http;
  AccountClient account(AccountOptions(settings), http);
  ABSL_RETURN_IF_ERROR(
      CheckAccount(pool, account.Questions(settings.stripe, settings.processor_timeout)));
  JobRunner jobs(pool);
  if (account.throttle() != nullptr) jobs.Add(ShareRate(account));
  jobs.Start();
  std::cerr << "Checking " << range.Describe(zone) << ".\n";
  // From a whole second, since a processor's times may have no fractions.
  const Period period{absl::FromUnixSeconds(absl::ToUnixSeconds(*range.start)),
                      range.end.value_or(absl::Now() + absl::Hours(24))};
  Reconciler reconciler(pool, account,
                        /*interval=*/-absl::InfiniteDuration());
  const absl::Time start = absl::Now();
  ABSL_RETURN_IF_ERROR(RunToTheEnd(reconciler, period, settings.processor_timeout));
  ABSL_ASSIGN_OR_RETURN(const auto open, ListOpenDiscrepancies(pool, period, start));
  const Comparer::Counts& counts = reconciler.counts();
  std::cerr << "Payments compared: " << counts.compared << ".\n";
  if (counts.foreign > 0)
    std::cerr << "Left out, as another processor's: " << counts.foreign << ".\n";
  if (json || !open.empty()) Print(open, json);
  if (reconciler.unread() > 0) {
    return absl::UnavailableError(
        absl::StrCat("the check is unfinished: ", reconciler.unread(),
                     " payments or payouts could not be read; run it again"));
  }
  if (!open.empty())
    return absl::FailedPreconditionError(absl::StrCat("open discrepancies: ", open.size()));
  if (counts.foreign > 0 && counts.compared == 0)
    return absl::FailedPreconditionError(
        "nothing was checked; give the --processor that `serve` has");
  std::cerr << "No discrepancy.\n";
  return absl::OkStatus();
}

}  // namespace

void AddReconciliationCommands(CommandList& list, const Settings& settings) {
  CLI::App& discrepancies = list.Group("discrepancies", "Manage disagreements with a processor");
  list.AddListing(discrepancies, "list", "List the open ones, oldest first", PrintDiscrepancies);
  CLI::App& close = list.Add(
      discrepancies, "close", "Say that one has been dealt with",
      [](Pool& pool) { return CloseDiscrepancy(pool, finance_flags.id, finance_flags.note); });
  close.add_option("id", finance_flags.id, "The discrepancy's id")->required()->transform(Trim);
  close.add_option("--note", finance_flags.note, "What was done about it. Its user can read this")
      ->required();

  list.AddListing(list.Group("payouts", "See what has reached the bank"), "show",
                  "List a payout's lines: every user's, and the account's own", PrintPayout)
      .add_option("id", finance_flags.id, "The processor's id for the payout")
      ->required()
      ->transform(Trim);

  CLI::App& reconcile = list.AddListing(
      list.app, "reconcile",
      "Check a period against the processor's statement now; exit with 1 if they differ",
      [&settings](Pool& pool, bool json) { return Reconcile(settings, pool, json); });
  reconcile.add_option("--from", finance_flags.range.from,
                       "Its start, such as 2026-03 or 2026-03-03");
  reconcile.add_option("--to", finance_flags.range.to,
                       "The first moment after it. Without this, until now");
  reconcile.add_option("--during", finance_flags.range.during, "Or a whole month or day");
  reconcile.add_option("--time-zone", finance_flags.zone, "Of those dates")
      ->envname("ONCEPAY_TIME_ZONE")
      ->capture_default_str();
  list.flags.AddProcessorFlags(reconcile);
}

}  // namespace oncepay
