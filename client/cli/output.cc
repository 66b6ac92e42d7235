#include "cli/output.h"

#include <iostream>
#include <map>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/amount.h"
#include "google/protobuf/json/json.h"

namespace oncepay::cli {
namespace {

using google::protobuf::DynamicCastMessage;
using google::protobuf::Message;
// Cells with their headings.
using Row = std::vector<std::pair<std::string_view, std::string>>;

std::string Time(const google::protobuf::Timestamp& time) {
  return time.seconds() == 0 ? "" : time_zone.Format(absl::FromUnixSeconds(time.seconds()));
}

std::string Short(const std::string& name) {
  return absl::StrReplaceAll(name, {{"PAYMENT_STATUS_", ""},
                                    {"REFUND_STATUS_", ""},
                                    {"DISPUTE_STATUS_", ""},
                                    {"ATTEMPT_STATUS_", ""},
                                    {"FAILURE_ADVICE_", ""},
                                    {"KEY_STATE_", ""},
                                    {"WEBHOOK_STATE_", ""}});
}

// Such as "visa 4242 12/2034".
std::string TextOf(const pb::MethodSummary& method) {
  std::string text = method.brand().empty() ? method.type() : method.brand();
  if (!method.last4().empty()) absl::StrAppend(&text, " ", method.last4());
  if (method.expiry_year() > 0)
    absl::StrAppendFormat(&text, " %02d/%d", method.expiry_month(), method.expiry_year());
  return text;
}

Row RowOf(const pb::SavedMethod& method) {
  return {{"ID", method.id()},
          {"METHOD", TextOf(method.summary())},
          {"ACCOUNT", method.account()},
          {"CREATED", Time(method.create_time())},
          {"PAYER", method.payer()}};
}

Row RowOf(const pb::Event& event) {
  const pb::Payment& payment = event.payment();
  const int64_t moved =
      payment.captured_amount() > 0 ? payment.captured_amount() : payment.amount();
  return {{"SEQUENCE", absl::StrCat(event.sequence())},
          {"TIME", Time(event.create_time())},
          {"TYPE", event.type()},
          {"RESOURCE",
           payment.id() + event.refund().id() + event.dispute().id() + event.saved_method().id()},
          {"AMOUNT", event.has_saved_method()
                         ? ""
                         : FormatMoney(moved + event.refund().amount() + event.dispute().amount(),
                                       payment.currency() + event.refund().currency() +
                                           event.dispute().currency())},
          {"FAILURE", payment.failure_code() + event.refund().failure_code()},
          {"ACTOR", event.refund().actor()},
          {"REASON", event.refund().reason() + event.dispute().reason()}};
}

Row RowOf(const pb::Summary::Total& total) {
  const auto amount = [&](int64_t units) { return FormatAmount(units, total.currency()); };
  return {{"CURRENCY", total.currency()},
          {"CAPTURED", amount(total.captured_amount())},
          {"REFUNDED", amount(total.refunded_amount())},
          {"DISPUTED", amount(total.disputed_amount())},
          {"FEES", amount(total.fee_amount())},
          {"NET", amount(total.net_amount())}};
}

Row RowOf(const pb::Settlement& line) {
  return {{"TIME", Time(line.create_time())},
          {"KIND", line.kind()},
          {"GROSS", FormatMoney(line.gross_amount(), line.currency())},
          {"FEE", FormatAmount(line.fee_amount(), line.currency())},
          {"NET", FormatAmount(line.net_amount(), line.currency())},
          {"PAYOUT", line.payout() + (line.payout_failed() ? " (failed)" : "")},
          {"PAYMENT", line.payment_id().empty() ? "(the account)" : line.payment_id()},
          {"FOR", line.refund_id() + line.dispute_id()},
          {"REFERENCE", line.reference()}};
}

Row RowOf(const pb::Discrepancy& found) {
  return {{"ID", found.id()},
          {"KIND", found.kind()},
          {"FOUND", Time(found.create_time())},
          {"PAYMENT", found.payment_id()},
          {"AT_PROCESSOR", FormatMoney(found.processor_amount(), found.currency())},
          {"EXPECTED", FormatAmount(found.expected_amount(), found.currency())},
          {"REFERENCE", found.processor_reference()},
          {"CLOSED", Time(found.close_time())},
          {"NOTE", found.note()},
          {"ACCOUNT", found.account()}};
}

Row RowOf(const pb::Account& account) {
  return {{"NAME", account.name()},
          {"PROCESSOR", account.processor()},
          {"MODE", account.live() ? "live" : "test"},
          {"FOR", account.shared() ? "all users" : "you"},
          {"PRIORITY", absl::StrCat(account.priority())},
          {"CURRENCIES", absl::StrJoin(account.currencies(), ",")},
          {"DISABLED", account.disabled() ? "yes" : ""}};
}

template <typename Report>
Row KeyRow(const Report& report) {
  return {{"STATE", Short(pb::KeyState_Name(report.state()))},
          {"RESOURCE", report.resource_id()},
          {"EXPIRES", Time(report.key_expire_time())}};
}

// Empty for a message that only wraps others.
Row RowOf(const Message& message) {
  if (const auto* p = DynamicCastMessage<pb::Payment>(&message)) {
    return {{"ID", p->id()},
            {"STATUS", NameOf(p->status())},
            {"AMOUNT", FormatMoney(p->amount(), p->currency())},
            {"CAPTURED", FormatAmount(p->captured_amount(), p->currency())},
            {"REFUNDED", FormatAmount(p->refunded_amount(), p->currency())},
            {"DISPUTED",
             p->disputed_amount() == 0 ? "" : FormatAmount(p->disputed_amount(), p->currency())},
            {"CREATED", Time(p->create_time())},
            {"FAILURE", p->failure_code()},
            {"REFERENCE", p->reference()},
            {"CUSTOMER", p->customer()},
            {"PAYER", p->payer()},
            {"SAVED", p->saved_method()},
            {"DESCRIPTION", p->description()},
            {"REDIRECT", p->next_action().redirect_url()}};
  }
  if (const auto* r = DynamicCastMessage<pb::Refund>(&message)) {
    return {{"ID", r->id()},
            {"STATUS", NameOf(r->status())},
            {"AMOUNT", FormatMoney(r->amount(), r->currency())},
            {"PAYMENT", r->payment_id()},
            {"CREATED", Time(r->create_time())},
            {"FAILURE", r->failure_code()},
            {"REFERENCE", r->reference()},
            {"EXTERNAL", r->external() ? "yes" : ""},
            {"ACTOR", r->actor()},
            {"REASON", r->reason()}};
  }
  if (const auto* d = DynamicCastMessage<pb::Dispute>(&message)) {
    return {{"ID", d->id()},
            {"STATUS", NameOf(d->status())},
            {"KIND", d->inquiry() ? "inquiry" : "chargeback"},
            {"AMOUNT", FormatMoney(d->amount(), d->currency())},
            {"WITHDRAWN", FormatAmount(d->withdrawn_amount(), d->currency())},
            {"PAYMENT", d->payment_id()},
            {"REASON", d->reason()},
            {"CREATED", Time(d->create_time())},
            {"EVIDENCE_DUE", Time(d->evidence_due_time())}};
  }
  if (const auto* order = DynamicCastMessage<pb::Order>(&message)) {
    return {{"ID", order->id()},
            {"QUANTITY", absl::StrCat(order->quantity())},
            {"CREATED", Time(order->create_time())},
            {"ITEM", order->item()}};
  }
  if (const auto* endpoint = DynamicCastMessage<pb::WebhookEndpoint>(&message)) {
    return {{"ID", endpoint->id()},
            {"STATE", Short(pb::WebhookState_Name(endpoint->state()))},
            {"DELIVERED", absl::StrCat(endpoint->delivered_sequence())},
            {"URL", endpoint->url()},
            {"TYPES", absl::StrJoin(endpoint->event_types(), ",")},
            {"ACTOR", endpoint->actor()},
            {"LAST_ERROR", endpoint->last_error()}};
  }
  if (const auto* method = DynamicCastMessage<pb::SavedMethod>(&message)) return RowOf(*method);
  if (const auto* event = DynamicCastMessage<pb::Event>(&message)) return RowOf(*event);
  if (const auto* total = DynamicCastMessage<pb::Summary::Total>(&message)) return RowOf(*total);
  if (const auto* line = DynamicCastMessage<pb::Settlement>(&message)) return RowOf(*line);
  if (const auto* account = DynamicCastMessage<pb::Account>(&message)) return RowOf(*account);
  if (const auto* found = DynamicCastMessage<pb::Discrepancy>(&message)) return RowOf(*found);
  if (const auto* report = DynamicCastMessage<pb::LookupKeyResponse>(&message))
    return KeyRow(*report);
  if (const auto* report = DynamicCastMessage<pb::VoidKeyResponse>(&message))
    return KeyRow(*report);
  return {};
}

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

// Of each column. If these are all the rows, it is 0 for a column that is empty throughout.
std::vector<size_t> WidthsOf(const std::vector<Row>& rows, bool are_all) {
  std::vector<size_t> widths(rows.front().size());
  for (size_t column = 0; size_t& width : widths) {
    for (const Row& row : rows) width = std::max(width, Width(ForTerminal(row[column].second)));
    if (width > 0 || !are_all) width = std::max(width, rows.front()[column].first.size());
    ++column;
  }
  return widths;
}

void PrintLine(const Row& row, const std::vector<size_t>& widths, bool is_heading = false) {
  std::string line;
  for (size_t column = 0; column < row.size(); ++column) {
    if (widths[column] == 0) continue;
    const std::string cell = ForTerminal(is_heading ? row[column].first : row[column].second);
    line.append(cell).append(widths[column] - std::min(widths[column], Width(cell)) + 2, ' ');
  }
  std::cout << absl::StripTrailingAsciiWhitespace(line) << '\n';
}

void PrintTable(const std::vector<Row>& rows) {
  const std::vector<size_t> widths = WidthsOf(rows, /*are_all=*/true);
  PrintLine(rows.front(), widths, /*is_heading=*/true);
  for (const Row& row : rows) PrintLine(row, widths);
}

// Every wrapper has its resources in field 1.
const google::protobuf::FieldDescriptor* ResourcesOf(const Message& response) {
  return response.GetDescriptor()->FindFieldByNumber(1);
}

void PrintField(std::string_view name, std::string_view value) {
  if (!value.empty())
    std::cout << absl::StrFormat("%-20s %s\n", ForTerminal(name), ForTerminal(value));
}

void PrintMetadata(const google::protobuf::Map<std::string, std::string>& metadata) {
  for (const auto& [name, value] :
       std::map<std::string, std::string>(metadata.begin(), metadata.end()))
    PrintField("metadata." + name, value.empty() ? "\"\"" : value);
}

}  // namespace

std::string ForTerminal(std::string_view text, std::string_view kept) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](size_t at) {
      return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
    };
    const bool is_c1 = byte(i) == 0xC2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xA0;
    if (is_c1) ++i;
    if (is_c1 || (absl::ascii_iscntrl(text[i]) && !absl::StrContains(kept, text[i]))) {
      absl::StrAppendFormat(&safe, "\\x%02x", byte(i));
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::string NameOf(pb::PaymentStatus status) { return Short(pb::PaymentStatus_Name(status)); }
std::string NameOf(pb::RefundStatus status) { return Short(pb::RefundStatus_Name(status)); }
std::string NameOf(pb::DisputeStatus status) { return Short(pb::DisputeStatus_Name(status)); }

void PrintInFull(const pb::Payment& payment) {
  const auto money = [&](int64_t amount) { return FormatMoney(amount, payment.currency()); };
  const auto print = PrintField;
  print("id", payment.id());
  print("status", NameOf(payment.status()));
  print("failure_code", payment.failure_code());
  print("failure_message", payment.failure_message());
  if (payment.failure_advice() != pb::FAILURE_ADVICE_UNSPECIFIED)
    print("failure_advice", Short(pb::FailureAdvice_Name(payment.failure_advice())));
  print("redirect_url", payment.next_action().redirect_url());
  print("action_expires", Time(payment.next_action().expire_time()));
  print("amount", money(payment.amount()));
  print("captured", money(payment.captured_amount()));
  print("refunded", money(payment.refunded_amount()));
  print("pending_refunds", money(payment.pending_refund_amount()));
  print("disputed", money(payment.disputed_amount()));
  print("capture_time", Time(payment.capture_time()));
  print("charge_expires", Time(payment.charge_expire_time()));
  print("hold_expires", Time(payment.capture_expire_time()));
  print("return_url", payment.return_url());
  print("off_session", payment.off_session() ? "yes" : "");
  print("capture_method",
        payment.capture_method() == pb::CAPTURE_METHOD_MANUAL ? "manual" : "automatic");
  print("reference", payment.reference());
  print("description", payment.description());
  print("customer", payment.customer());
  print("payment_method", payment.payment_method());
  print("method", TextOf(payment.method_summary()));
  print("payer", payment.payer());
  print("saved_method", payment.saved_method());
  print("verify_only", payment.verify_only() ? "yes" : "");
  print("page_reference", payment.page_reference());
  print("account", payment.account());
  print("processor", payment.processor());
  print("processor_reference", payment.processor_reference());
  print("created", Time(payment.create_time()));
  print("updated", Time(payment.update_time()));
  print("redacted", Time(payment.redact_time()));
  for (int number = 0; payment.authorizes_first() && number < payment.attempts_size(); ++number) {
    const pb::Attempt& attempt = payment.attempts(number);
    print(absl::StrCat("attempt.", number + 1),
          absl::StripTrailingAsciiWhitespace(
              absl::StrJoin({Short(pb::AttemptStatus_Name(attempt.status())), attempt.account(),
                             attempt.processor_reference(), attempt.failure_code()},
                            " ")));
  }
  PrintMetadata(payment.metadata());
}

void PrintInFull(const pb::Refund& refund) {
  PrintTable({RowOf(refund)});
  PrintField("failure_message", refund.failure_message());
  PrintMetadata(refund.metadata());
}

std::string WhyNobodyIsCharged(const pb::CreatePaymentRequest& request) {
  if (request.customer().empty() || !request.payment_method().empty() || request.hosted_page())
    return "";
  return "a customer without a payment method charges nobody: the payment stays PENDING until "
         "`oncepay payments confirm ID --payment-method TOKEN`";
}

std::string ToJson(const Message& message) {
  std::string text;
  google::protobuf::json::MessageToJsonString(
      message, &text,
      {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true})
      .IgnoreError();
  return text;
}

void ListPrinter::Add(const Message& page, bool is_last) {
  const auto& reflection = *page.GetReflection();
  const auto* resources = ResourcesOf(page);
  if (const auto* total = page.GetDescriptor()->FindFieldByName("total_size"))
    total_size_ = std::max(total_size_, reflection.GetInt32(page, total));
  if (json_ && !std::exchange(has_begun_, true)) std::cout << "{\"" << resources->name() << "\":[";
  std::vector<Row> rows;
  for (int i = 0; i < reflection.FieldSize(page, resources); ++i, ++printed_) {
    const Message& resource = reflection.GetRepeatedMessage(page, resources, i);
    if (json_) {
      std::cout << (printed_ > 0 ? "," : "") << ToJson(resource);
    } else {
      rows.push_back(RowOf(resource));
    }
  }
  if (widths_.empty() && !rows.empty()) {
    widths_ = WidthsOf(rows, is_last);
    PrintLine(rows.front(), widths_, /*is_heading=*/true);
  }
  for (const Row& row : rows) PrintLine(row, widths_);
  if (!is_last) return;
  if (json_) {
    std::cout << ']' << (total_size_ > 0 ? absl::StrCat(",\"total_size\":", total_size_) : "")
              << "}\n";
  } else if (printed_ == 0) {
    std::cerr << "No " << resources->name() << ".\n";
  } else if (total_size_ > 0) {
    std::cout << "Total: " << total_size_ << '\n';
  }
}

void Print(const Message& response, bool json) {
  if (json) {
    std::cout << ToJson(response) << '\n' << std::flush;
    return;
  }
  if (Row row = RowOf(response); !row.empty()) return PrintTable({std::move(row)});

  const auto& reflection = *response.GetReflection();
  const auto* resources = ResourcesOf(response);
  std::vector<Row> rows;
  if (!resources->is_repeated()) rows.push_back(RowOf(reflection.GetMessage(response, resources)));
  for (int i = 0; resources->is_repeated() && i < reflection.FieldSize(response, resources); ++i)
    rows.push_back(RowOf(reflection.GetRepeatedMessage(response, resources, i)));
  if (rows.empty()) {
    std::cerr << "No " << resources->name() << ".\n";
    return;
  }
  PrintTable(rows);
  const auto field = [&](const char* name) {
    return response.GetDescriptor()->FindFieldByName(name);
  };
  if (const auto* secret = field("secret"); secret != nullptr)
    std::cout << "Secret: " << ForTerminal(reflection.GetString(response, secret)) << '\n';
  if (const auto* replayed = field("replayed");
      replayed != nullptr && reflection.GetBool(response, replayed))
    std::cout << "Replayed: this is the first answer under that key.\n";
  if (const auto* total = field("total_size");
      total != nullptr && reflection.HasField(response, total))
    std::cout << "Total: " << reflection.GetInt32(response, total) << '\n';
  if (const auto* token = field("next_page_token");
      token != nullptr && reflection.HasField(response, token))
    std::cout << "More: --page-token " << ForTerminal(reflection.GetString(response, token))
              << '\n';
}

void PrintEvent(const pb::Event& event, bool json) {
  if (json) return Print(event, json);
  Row row = RowOf(event);
  std::erase_if(row, [](const auto& cell) { return cell.second.empty(); });
  std::cout << absl::StrJoin(row, "  ", [](std::string* out, const auto& cell) {
    *out += ForTerminal(cell.second);
  }) << '\n' << std::flush;
}

}  // namespace oncepay::cli
