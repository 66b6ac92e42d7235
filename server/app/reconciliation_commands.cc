#include <iostream>
#include <map>

#include "accounts/shared_rate.h"
#include "app/commands.h"
#include "app/listing.h"
#include "app/processors.h"
#include "audit/audit.h"
#include "base/backoff.h"
#include "finance/movements.h"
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
  std::string account;
  TypedRange range;
  std::string zone = "UTC";
} finance_flags;

nlohmann::ordered_json Shown(int64_t minor_units, const std::string& currency, bool json) {
  if (currency.empty()) return nullptr;
  if (json) return minor_units;
  return FormatAmount(minor_units, currency);
}

void Print(const std::vector<pb::Discrepancy>& open, bool json) {
  Listing listing({"id", "kind", "found", "user", "payment", "currency", "processor_amount",
                   "expected_amount", "processor", "reference"});
  for (const pb::Discrepancy& shown : open) {
    const auto amount = [&](int64_t minor_units) {
      return Shown(minor_units, shown.currency(), json);
    };
    listing.Add({shown.id(), shown.kind(), ToSecond(ToTime(shown.create_time())), shown.user(),
                 shown.payment_id(), shown.currency(), amount(shown.processor_amount()),
                 amount(shown.expected_amount()), shown.account(), shown.processor_reference()});
  }
  listing.Print(json);
  if (open.size() == kMostListedDiscrepancies)
    std::cerr << "Only the oldest " << open.size() << " are shown.\n";
}

absl::Status PrintDiscrepancies(Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto open, pool.Insist([](Session& session) {
    return ListOpenDiscrepancies(session);
  }));
  Print(open, json);
  return absl::OkStatus();
}

absl::Status Close(Pool& pool) {
  Violations violations;
  violations.CheckRequiredText("--note", finance_flags.note, limits::kDescription);
  ABSL_RETURN_IF_ERROR(violations.ToStatus());
  return pool.Transact([](Session& session) {
    return CloseDiscrepancy(session, finance_flags.id, finance_flags.note, CommandActor()).status();
  });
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

// `step` returns whether more follow.
absl::Status RunToTheEnd(absl::FunctionRef<absl::StatusOr<bool>()> step) {
  for (int failures = 0;;) {
    const absl::StatusOr<bool> has_more = step();
    if (has_more.ok() && !*has_more) return absl::OkStatus();
    failures = has_more.ok() ? 0 : failures + 1;
    if (failures == kMostTries)
      return absl::UnavailableError(
          absl::StrCat("the check is unfinished: ", has_more.status().message()));
    if (failures > 0) absl::SleepFor(Backoff(failures, absl::Seconds(10)));
  }
}

absl::StatusOr<std::vector<AccountDirectory::Client>> AccountsToCheck(
    Pool& pool, const AccountDirectory& accounts) {
  const std::string name = absl::AsciiStrToLower(finance_flags.account);
  std::vector<AccountDirectory::Client> clients = accounts.clients();
  if (!name.empty()) {
    ABSL_ASSIGN_OR_RETURN(const Account named, FindAccount(pool, name));
    ABSL_RETURN_IF_ERROR(accounts.keys().Open(named).status());
    std::erase_if(clients, [&](const auto& client) { return client->name() != name; });
  } else if (!accounts.keys().empty()) {
    ABSL_RETURN_IF_ERROR(accounts.trouble());
  }
  if (clients.empty())
    return absl::InvalidArgumentError(
        "give --processor and its key, or --secrets-key, as for `oncepayd serve`");
  if (const auto& flagged = accounts.of_flags(); std::ranges::count(clients, flagged) > 0) {
    ABSL_RETURN_IF_ERROR(
        CheckAccount(pool, flagged->Questions(flagged->credentials(), accounts.options().timeout)));
  }
  return clients;
}

struct Checked {
  int64_t compared = 0;
  int64_t unread = 0;
};

absl::StatusOr<Checked> CheckPeriod(Pool& pool, AccountDirectory& accounts,
                                    const std::vector<AccountDirectory::Client>& clients,
                                    const Period& period) {
  JobRunner jobs(pool);
  jobs.Add(ShareRates(accounts));
  jobs.Start();
  const Processing processing{accounts, jobs};
  SyncCursor cursor;
  ABSL_RETURN_IF_ERROR(RunToTheEnd([&] {
    return pool.Insist(
        [&](Session& session) { return WantMovedPayments(session, period, cursor); });
  }));
  Checked checked;
  for (const AccountDirectory::Client& client : clients) {
    if (!client->adapter().CanReadStatement(client->credentials()))
      std::cerr << "The account " << client->name()
                << " has no key for reports, and is not checked.\n";
    Reconciler reconciler(pool, processing, *client, /*interval=*/-absl::InfiniteDuration());
    SyncPlace place{period};
    ABSL_RETURN_IF_ERROR(RunToTheEnd([&]() -> absl::StatusOr<bool> {
      ABSL_ASSIGN_OR_RETURN(place,
                            reconciler.Step(place, absl::Now() + accounts.options().timeout));
      return place.stage != Reconciler::kDone;
    }));
    checked.compared += reconciler.counts().compared;
    checked.unread += reconciler.unread();
  }
  return checked;
}

absl::Status Reconcile(const Settings& settings, Pool& pool, bool json) {
  ABSL_ASSIGN_OR_RETURN(const auto accounts, OpenDirectory(settings, pool, /*with_flags=*/true));
  ABSL_ASSIGN_OR_RETURN(const Zone zone, Zone::Named(finance_flags.zone));
  ABSL_ASSIGN_OR_RETURN(const TimeRange range, finance_flags.range.NonEmptyIn(zone));
  if (!range.start) return absl::InvalidArgumentError("give --from, or --during");
  SetLogLevel(Level::kWarning);
  ABSL_ASSIGN_OR_RETURN(const auto clients, AccountsToCheck(pool, *accounts));
  std::cerr << "Checking " << range.Describe(zone) << ".\n";
  // From a whole second, since a processor's times may have no fractions.
  const Period period{absl::FromUnixSeconds(absl::ToUnixSeconds(*range.start)),
                      range.end.value_or(absl::Now() + absl::Hours(24))};
  const absl::Time start = absl::Now();
  ABSL_ASSIGN_OR_RETURN(const Checked checked, CheckPeriod(pool, *accounts, clients, period));
  ABSL_ASSIGN_OR_RETURN(const Uncompared left, CountUncompared(pool, clients));
  ABSL_ASSIGN_OR_RETURN(auto open, pool.Insist([&](Session& session) {
    return ListOpenDiscrepancies(session, period, start);
  }));
  if (!finance_flags.account.empty())
    std::erase_if(
        open, [&](const pb::Discrepancy& one) { return one.account() != clients.front()->name(); });
  std::cerr << "Payments compared: " << checked.compared << ".\n";
  if (left.awaiting_payout > 0)
    std::cerr << "Yet to be paid out: " << left.awaiting_payout << ".\n";
  if (left.elsewhere > 0)
    std::cerr << "Left out, as another account's: " << left.elsewhere << ".\n";
  if (json || !open.empty()) Print(open, json);
  if (checked.unread > 0) {
    return absl::UnavailableError(
        absl::StrCat("the check is unfinished: ", checked.unread,
                     " payments or payouts could not be read; run it again"));
  }
  if (!open.empty())
    return absl::FailedPreconditionError(absl::StrCat("open discrepancies: ", open.size()));
  if (left.elsewhere > 0 && checked.compared + left.awaiting_payout == 0 &&
      finance_flags.account.empty())
    return absl::FailedPreconditionError(
        "nothing was checked; give the --processor and the --secrets-key that `serve` has");
  std::cerr << "No discrepancy.\n";
  return absl::OkStatus();
}

}  // namespace

void AddReconciliationCommands(CommandList& list, const Settings& settings) {
  CLI::App& discrepancies = list.Group("discrepancies", "Manage disagreements with a processor");
  list.AddListing(discrepancies, "list", "List the open ones, oldest first", PrintDiscrepancies);
  CLI::App& close = list.Add(discrepancies, "close", "Say that one has been dealt with", Close);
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
  reconcile.add_option("--account", finance_flags.account, "Only this account")->transform(Trim);
  list.flags.AddProcessorFlags(reconcile);
  list.flags.AddSecretsKeyFlags(reconcile);
}

}  // namespace oncepay
