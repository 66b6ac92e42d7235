#include "cli/output.h"

#include <iostream>
#include <map>
#include <vector>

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
  return time.seconds() == 0
             ? ""
             : absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.seconds()),
                                absl::UTCTimeZone());
}

std::string Short(const std::string& name) {
  return absl::StrReplaceAll(name, {{"PAYMENT_STATUS_", ""},
                                    {"REFUND_STATUS_", ""},
                                    {"DISPUTE_STATUS_", ""},
                                    {"KEY_STATE_", ""},
                                    {"WEBHOOK_STATE_", ""}});
}

Row RowOf(const pb::Event& event) {
  const pb::Payment& payment = event.payment();
  const int64_t moved =
      payment.captured_amount() > 0 ? payment.captured_amount() : payment.amount();
  return {{"SEQUENCE", absl::StrCat(event.sequence())},
          {"TIME", Time(event.create_time())},
          {"TYPE", event.type()},
          {"RESOURCE", payment.id() + event.refund().id() + event.dispute().id()},
          {"AMOUNT", FormatMoney(moved + event.refund().amount() + event.dispute().amount(),
                                 payment.currency() + event.refund().currency() +
                                     event.dispute().currency())}};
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
            {"EXTERNAL", r->external() ? "yes" : ""}};
  }
  if (const auto* d = DynamicCastMessage<pb::Dispute>(&message)) {
    return {{"ID", d->id()},
            {"STATUS", NameOf(d->status())},
            {"KIND", d->inquiry() ? "inquiry" : "chargeback"},
            {"AMOUNT", FormatMoney(d->amount(), d->currency())},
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
            {"LAST_ERROR", endpoint->last_error()}};
  }
  if (const auto* event = DynamicCastMessage<pb::Event>(&message)) return RowOf(*event);
  if (const auto* report = DynamicCastMessage<pb::LookupKeyResponse>(&message))
    return KeyRow(*report);
  if (const auto* report = DynamicCastMessage<pb::VoidKeyResponse>(&message))
    return KeyRow(*report);
  return {};
}

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

// Leaves out columns that are empty throughout.
void PrintTable(const std::vector<Row>& rows) {
  std::vector<std::string> lines(rows.size() + 1);
  for (size_t column = 0; column < rows.front().size(); ++column) {
    if (std::ranges::all_of(rows, [&](const Row& row) { return row[column].second.empty(); }))
      continue;
    const size_t start = column == 0 ? 0 : Width(std::ranges::max(lines, {}, Width)) + 2;
    for (size_t i = 0; i < lines.size(); ++i) {
      lines[i].append(start - Width(lines[i]), ' ');
      lines[i] += ForTerminal(i == 0 ? rows.front()[column].first : rows[i - 1][column].second);
    }
  }
  for (const std::string& line : lines)
    std::cout << absl::StripTrailingAsciiWhitespace(line) << '\n';
}

}  // namespace

std::string ForTerminal(std::string_view text) {
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](size_t at) {
      return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
    };
    const bool is_c1 = byte(i) == 0xC2 && byte(i + 1) >= 0x80 && byte(i + 1) < 0xA0;
    if (is_c1) ++i;
    safe += is_c1 || absl::ascii_iscntrl(text[i]) ? absl::StrFormat("\\x%02x", byte(i))
                                                  : std::string(1, text[i]);
  }
  return safe;
}

std::string NameOf(pb::PaymentStatus status) { return Short(pb::PaymentStatus_Name(status)); }
std::string NameOf(pb::RefundStatus status) { return Short(pb::RefundStatus_Name(status)); }
std::string NameOf(pb::DisputeStatus status) { return Short(pb::DisputeStatus_Name(status)); }

void PrintInFull(const pb::Payment& payment) {
  const auto money = [&](int64_t amount) { return FormatMoney(amount, payment.currency()); };
  const auto print = [](std::string_view name, std::string_view value) {
    if (!value.empty())
      std::cout << absl::StrFormat("%-20s %s\n", ForTerminal(name), ForTerminal(value));
  };
  print("id", payment.id());
  print("status", NameOf(payment.status()));
  print("failure_code", payment.failure_code());
  print("failure_message", payment.failure_message());
  print("redirect_url", payment.next_action().redirect_url());
  print("action_expires", Time(payment.next_action().expire_time()));
  print("amount", money(payment.amount()));
  print("captured", money(payment.captured_amount()));
  print("refunded", money(payment.refunded_amount()));
  print("pending_refunds", money(payment.pending_refund_amount()));
  print("disputed", money(payment.disputed_amount()));
  print("capture_time", Time(payment.capture_time()));
  print("hold_expires", Time(payment.capture_expire_time()));
  print("return_url", payment.return_url());
  print("off_session", payment.off_session() ? "yes" : "");
  print("capture_method",
        payment.capture_method() == pb::CAPTURE_METHOD_MANUAL ? "manual" : "automatic");
  print("reference", payment.reference());
  print("description", payment.description());
  print("customer", payment.customer());
  print("payment_method", payment.payment_method());
  print("processor", payment.processor());
  print("processor_reference", payment.processor_reference());
  print("created", Time(payment.create_time()));
  print("updated", Time(payment.update_time()));
  for (const auto& [name, value] :
       std::map<std::string, std::string>(payment.metadata().begin(), payment.metadata().end()))
    print("metadata." + name, value.empty() ? "\"\"" : value);
}

void Print(const Message& response, bool json) {
  if (json) {
    std::string text;
    google::protobuf::json::MessageToJsonString(
        response, &text,
        {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true})
        .IgnoreError();
    std::cout << text << '\n' << std::flush;
    return;
  }
  if (Row row = RowOf(response); !row.empty()) return PrintTable({std::move(row)});

  // Every wrapper has its resources in field 1.
  const auto& reflection = *response.GetReflection();
  const auto* resources = response.GetDescriptor()->FindFieldByNumber(1);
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
  std::cout << absl::StrJoin(RowOf(event), "  ", [](std::string* out, const auto& cell) {
    *out += ForTerminal(cell.second);
  }) << '\n' << std::flush;
}

}  // namespace oncepay::cli
