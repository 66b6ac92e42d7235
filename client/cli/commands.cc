#include "cli/commands.h"

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/amount.h"
#include "cli/import.h"
#include "cli/output.h"

namespace oncepay::cli {
namespace {

// Only one command runs, so they share one set.
struct Arguments {
  std::string id, key, amount, amount_minor, currency, description, reference, payment_method,
      customer, item, method, page_token, results;
  std::vector<std::string> metadata;
  bool manual_capture = false;
  bool total = false;
  bool dry_run = false;
  bool wait = false;
  int quantity = 1;
  int page_size = 0;
  int64_t after = 0;
  int64_t count = 0;
  pb::PaymentStatus status = pb::PAYMENT_STATUS_UNSPECIFIED;
  std::optional<absl::Time> first_sent, since, until;

  Idempotency idempotency() const { return {key, first_sent}; }
  absl::StatusOr<int64_t> MinorUnits(const std::string& in_currency) const {
    return amount.empty()
               ? ParseMinorUnits(amount_minor)
               : ParseAmount(amount,
                             absl::AsciiStrToUpper(absl::StripAsciiWhitespace(in_currency)));
  }
} given;

void Set(absl::Time time, google::protobuf::Timestamp& timestamp) {
  timestamp.set_seconds(absl::ToUnixSeconds(time));
  timestamp.set_nanos(static_cast<int>(absl::ToTimespec(time).tv_nsec));
}

// Leaves the amount absent, which means all of it, if none was given.
template <typename Request>
absl::Status SetPartialAmount(const Client& client, Request& request) {
  if (given.amount.empty() && given.amount_minor.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, client.GetPayment(given.id));
  ABSL_ASSIGN_OR_RETURN(const int64_t amount, given.MinorUnits(payment.currency()));
  request.set_amount(amount);
  return absl::OkStatus();
}

absl::StatusOr<pb::CreatePaymentResponse> CreatePayment(const Client& client) {
  if (given.amount.empty() && given.amount_minor.empty())
    return absl::InvalidArgumentError("give --amount and --currency, or --amount-minor");
  pb::CreatePaymentRequest request;
  ABSL_ASSIGN_OR_RETURN(const int64_t amount, given.MinorUnits(given.currency));
  request.set_amount(amount);
  request.set_currency(given.currency);
  request.set_description(given.description);
  request.set_reference(given.reference);
  request.set_payment_method(given.payment_method);
  request.set_customer(given.customer);
  if (given.manual_capture) request.set_capture_method(pb::CAPTURE_METHOD_MANUAL);
  for (const std::string& entry : given.metadata) {
    const size_t sign = entry.find('=');
    if (sign == std::string::npos)
      return absl::InvalidArgumentError("--metadata must be NAME=VALUE");
    (*request.mutable_metadata())[entry.substr(0, sign)] = entry.substr(sign + 1);
  }
  return client.CreatePayment(request, given.idempotency());
}

absl::StatusOr<pb::ConfirmPaymentResponse> ConfirmPayment(const Client& client) {
  pb::ConfirmPaymentRequest request;
  request.set_id(given.id);
  request.set_payment_method(given.payment_method);
  request.set_customer(given.customer);
  return client.ConfirmPayment(request, given.idempotency());
}

absl::StatusOr<pb::CapturePaymentResponse> CapturePayment(const Client& client) {
  pb::CapturePaymentRequest request;
  request.set_id(given.id);
  ABSL_RETURN_IF_ERROR(SetPartialAmount(client, request));
  return client.CapturePayment(request, given.idempotency());
}

absl::StatusOr<pb::CancelPaymentResponse> CancelPayment(const Client& client) {
  pb::CancelPaymentRequest request;
  request.set_id(given.id);
  return client.CancelPayment(request, given.idempotency());
}

absl::Status GetPayment(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, client.GetPayment(given.id));
  json ? Print(payment, json) : PrintInFull(payment);
  return absl::OkStatus();
}

absl::Status WaitPayment(const Client& client, bool json) {
  ABSL_ASSIGN_OR_RETURN(const pb::Payment payment, client.WaitPayment(given.id));
  Print(payment, json);
  if (payment.status() == pb::PAYMENT_STATUS_PROCESSING)
    return absl::DeadlineExceededError("Gave up: the processor has not answered yet.");
  if (given.status == pb::PAYMENT_STATUS_UNSPECIFIED || given.status == payment.status())
    return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("The payment is ", NameOf(payment.status()),
                                                    ", not ", NameOf(given.status), "."));
}

absl::StatusOr<pb::ListPaymentsResponse> ListPayments(const Client& client) {
  pb::ListPaymentsRequest request;
  request.set_page_size(given.page_size);
  request.set_page_token(given.page_token);
  request.set_status(given.status);
  request.set_reference(given.reference);
  request.set_include_total_size(given.total);
  if (given.since) Set(*given.since, *request.mutable_start_time());
  if (given.until) Set(*given.until, *request.mutable_end_time());
  return client.ListPayments(request);
}

absl::StatusOr<pb::CreateRefundResponse> CreateRefund(const Client& client) {
  pb::CreateRefundRequest request;
  request.set_payment_id(given.id);
  request.set_reference(given.reference);
  ABSL_RETURN_IF_ERROR(SetPartialAmount(client, request));
  return client.CreateRefund(request, given.idempotency());
}

absl::StatusOr<pb::ListRefundsResponse> ListRefunds(const Client& client) {
  pb::ListRefundsRequest request;
  request.set_payment_id(given.id);
  request.set_page_size(given.page_size);
  request.set_page_token(given.page_token);
  return client.ListRefunds(request);
}

absl::StatusOr<pb::CreateOrderResponse> CreateOrder(const Client& client) {
  pb::CreateOrderRequest request;
  request.set_item(given.item);
  request.set_quantity(given.quantity);
  return client.CreateOrder(request, given.idempotency());
}

template <typename Request>
Request KeyRequest() {
  Request request;
  request.set_method(given.method);
  request.set_key(given.key);
  if (given.first_sent) Set(*given.first_sent, *request.mutable_first_sent_time());
  return request;
}

absl::StatusOr<pb::ListEventsResponse> ListEvents(const Client& client) {
  pb::ListEventsRequest request;
  request.set_after_sequence(given.after);
  request.set_page_size(given.page_size);
  return client.ListEvents(request);
}

// An unset shell variable must not turn a partial refund into a full one, or a key into a new one:
// neither by leaving a value blank, nor by letting an option take the next one as its value.
std::string NotAnOption(const std::string& text) {
  return text.starts_with("--") ? "lacks its value" : "";
}
std::string NotBlank(const std::string& text) {
  return absl::StripAsciiWhitespace(text).empty() ? "must not be blank" : NotAnOption(text);
}

// CLI11 would read 010 as octal.
std::string Decimal(std::string text) {
  while (text.size() > 1 && text.front() == '0') text.erase(0, 1);
  return text;
}

// A subcommand, with the options that several have.
class Subcommand {
 public:
  explicit Subcommand(CLI::App* app) : app_(app) {}
  template <typename Value>
  Subcommand& Option(const char* name, Value& value, const char* help, bool required = false) {
    if constexpr (std::is_same_v<Value, bool>) {
      app_->add_flag(name, value, help);
    } else {
      CLI::Option* option =
          app_->add_option(name, value, help)->required(required)->allow_extra_args(false);
      if constexpr (std::is_integral_v<Value>) option->transform(Decimal);
      option->check(option->check_lname("description") ? NotAnOption : NotBlank);
    }
    return *this;
  }
  Subcommand& Time(const std::string& name, std::optional<absl::Time>& time, const char* help) {
    app_->add_option_function<std::string>(
        name,
        [name, &time](const std::string& text) {
          if (!absl::ParseTime(absl::RFC3339_full, text, &time.emplace(), nullptr) &&
              !absl::ParseTime("%Y-%m-%d", text, &*time, nullptr)) {
            throw CLI::ValidationError(
                name, "must be a time such as 2026-01-31T09:30:00Z, or a UTC date");
          }
        },
        help);
    return *this;
  }
  Subcommand& Id(const char* name = "id") { return Option(name, given.id, "", /*required=*/true); }
  Subcommand& FirstSent() {
    return Time("--first-sent", given.first_sent, "When the key was first sent");
  }
  Subcommand& Keyed() {
    app_->add_option("--key", given.key,
                     "The idempotency key; without it, every run is a new request")
        ->check(NotBlank);
    return FirstSent();
  }
  Subcommand& Amount() {
    app_->add_option("--amount", given.amount, "In the currency's own decimals, such as 10.50")
        ->check(NotBlank)
        ->excludes(
            app_->add_option("--amount-minor", given.amount_minor, "In minor units, such as 1050")
                ->check(NotBlank));
    return *this;
  }
  Subcommand& Payer() {
    return Option("--payment-method", given.payment_method, "The processor's token")
        .Option("--customer", given.customer, "The processor's token for the payer");
  }
  Subcommand& Reference() {
    return Option("--reference", given.reference, "Your own name for it, such as an order number");
  }
  Subcommand& Paged() {
    return Option("--page-size", given.page_size, "Up to 1000")
        .Option("--page-token", given.page_token, "From the page before");
  }
  Subcommand& Status(const std::string& flag, const char* help) {
    app_->add_option_function<std::string>(
        flag,
        [flag](const std::string& text) {
          const std::string name = absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text));
          if (!pb::PaymentStatus_Parse(name, &given.status) &&
              !pb::PaymentStatus_Parse("PAYMENT_STATUS_" + name, &given.status)) {
            throw CLI::ValidationError(
                flag, "must be pending, processing, authorized, succeeded, failed or canceled");
          }
        },
        help);
    return *this;
  }

 private:
  CLI::App* app_;
};

}  // namespace

Commands AddCommands(CLI::App& app) {
  Commands commands;
  CLI::App* group = nullptr;
  const auto begin_group = [&](const char* name, const char* help) {
    group = app.add_subcommand(name, help)->require_subcommand(1);
  };
  const auto add_raw = [&](const char* name, const char* help, Command command) {
    CLI::App* subcommand = group->add_subcommand(name, help);
    commands[subcommand] = std::move(command);
    return Subcommand(subcommand);
  };
  const auto add = [&](const char* name, const char* help, auto call) {
    return add_raw(name, help, [call](const Client& client, bool json) {
      const auto response = call(client);
      if (response.ok()) Print(*response, json);
      return response.status();
    });
  };

  begin_group("payments", "Create, read and change payments");
  add("create", "Create a payment", CreatePayment)
      .Keyed()
      .Amount()
      .Option("--currency", given.currency, "Such as USD")
      .Option("--description", given.description, "")
      .Option("--metadata", given.metadata, "NAME=VALUE; may repeat")
      .Reference()
      .Payer()
      .Option("--manual-capture", given.manual_capture, "Only hold the amount");
  add_raw("get", "Show a payment", GetPayment).Id();
  add_raw("wait", "Show a payment once the processor has answered", WaitPayment)
      .Id()
      .Status("--for", "Exit with 1 unless it then has this status, such as succeeded");
  add("list", "List payments, newest first", ListPayments)
      .Paged()
      .Status("--status", "Such as succeeded")
      .Reference()
      .Time("--since", given.since, "Created at or after")
      .Time("--until", given.until, "Created before")
      .Option("--total", given.total, "Count all that match");
  add("confirm", "Charge a pending payment", ConfirmPayment).Id().Keyed().Payer();
  add("capture", "Take all or part of an authorized payment", CapturePayment).Id().Keyed().Amount();
  add("cancel", "Cancel a pending or authorized payment", CancelPayment).Id().Keyed();

  begin_group("refunds", "Create and read refunds");
  add("create", "Refund all or part of a payment", CreateRefund)
      .Id("payment-id")
      .Keyed()
      .Amount()
      .Reference();
  add("get", "Show a refund", [](const Client& client) { return client.GetRefund(given.id); }).Id();
  add("list", "List a payment's refunds", ListRefunds).Id("payment-id").Paged();

  begin_group("orders", "Create and read orders");
  add("create", "Create an order", CreateOrder)
      .Keyed()
      .Option("--item", given.item, "", /*required=*/true)
      .Option("--quantity", given.quantity, "1 if absent");
  add("get", "Show an order", [](const Client& client) { return client.GetOrder(given.id); }).Id();

  begin_group("keys", "Find out what became of an idempotency key");
  for (Subcommand command :
       {add("lookup", "Show a key's state",
            [](const Client& client) {
              return client.LookupKey(KeyRequest<pb::LookupKeyRequest>());
            }),
        add("void", "Make a key unusable, unless it has been used", [](const Client& client) {
          return client.VoidKey(KeyRequest<pb::VoidKeyRequest>());
        })}) {
    command.Option("method", given.method, "Such as CreatePayment", /*required=*/true)
        .Option("key", given.key, "", /*required=*/true)
        .FirstSent();
  }

  begin_group("events", "Read the feed of changes");
  add("list", "List events, oldest first", ListEvents)
      .Option("--after", given.after, "The last sequence already seen")
      .Option("--page-size", given.page_size, "Up to 1000");
  add_raw("watch", "Print events as they happen",
          [](const Client& client, bool json) {
            return client.WatchEvents(given.after, [json](const pb::Event& event) {
              PrintEvent(event, json);
              return --given.count != 0;
            });
          })
      .Option("--after", given.after, "The last sequence already seen")
      .Option("--count", given.count, "Stop after this many");

  group = &app;
  add_raw("import", "Create the payments in a CSV file; safe to run again",
          [](const Client& client, bool json) {
            return Import(
                client, {given.id, given.currency, given.results, given.wait, given.dry_run, json});
          })
      .Id("file")
      .Option("--currency", given.currency, "For rows that name none")
      .Option("--wait", given.wait, "Wait for the processor, and count the outcomes")
      .Option("--results", given.results, "Write each row's result to this CSV file")
      .Option("--dry-run", given.dry_run, "Read the file and show its totals, but send nothing");
  return commands;
}

}  // namespace oncepay::cli
