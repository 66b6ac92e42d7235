#include "bench/report.h"

#include <algorithm>
#include <array>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace oncepay::test {
namespace {

std::string Number(double value) {
  if (value < 100) return absl::StrFormat("%.3g", value);
  std::string digits = absl::StrFormat("%.0f", value);
  for (size_t at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

}  // namespace

void Figures::Add(const std::string& name, double value) {
  std::cerr << "  " << name << ": " << Number(value) << '\n';
  AddQuietly(name, value);
}

void Figures::AddQuietly(const std::string& name, double value) {
  if (!values_.contains(name)) names_.push_back(name);
  std::vector<double>& values = values_[name];
  values.insert(std::ranges::upper_bound(values, value), value);
}

double Figures::Median(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? 0 : found->second[found->second.size() / 2];
}

std::string Figures::Tables() const {
  constexpr auto kRatios = std::to_array<std::array<const char*, 3>>(
      {{"New payments a second, to the textbook", "Creates/s", "Textbook creates/s"},
       {"The same, to the release", "Creates/s", "Release: Creates/s"},
       {"Whole checkouts, to the release's", "Checkouts/s", "Release: Checkouts/s"},
       {"Lone caller's median latency, to the release's", "Lone caller p50, ms",
        "Release: Lone caller p50, ms"},
       {"New payments a second, to the ceiling", "Creates/s", "Ceiling calls/s"},
       {"Replays a second, to the ceiling", "Replays/s", "Ceiling calls/s"},
       {"All traffic from one user, to 100 users", "One user's creates/s", "Creates/s"},
       {"Lone caller's median latency, to the textbook's", "Lone caller p50, ms",
        "Textbook lone caller p50, ms"},
       {"Payments a second in batches of 500, to the textbook", "Batched payments/s",
        "Textbook creates/s"},
       {"Sandbox payments a second to `SUCCEEDED`, to the textbook", "Succeeded payments/s",
        "Textbook creates/s"},
       {"Whole checkouts, to the textbook's", "Checkouts/s", "Textbook checkouts/s"},
       {"Creates over HTTP, to gRPC", "Creates/s over HTTP", "Creates/s over gRPC"},
       {"Creates with an endpoint for every user, to none",
        "Creates/s with an endpoint for every user", "Creates/s over gRPC"},
       {"Three replicas to one, at 20 ms", "Creates/s on 3 at 20 ms", "Creates/s on 1 at 20 ms"},
       {"Three replicas to one, at 80 ms", "Creates/s on 3 at 80 ms", "Creates/s on 1 at 80 ms"},
       {"Three replicas at 80 ms, to the limit", "Creates/s on 3 at 80 ms", "Limit/s at 80 ms"},
       {"A checkout behind another's import, to one alone", "Checkout behind another's import, ms",
        "Checkout alone, ms"},
       {"The same, behind its own", "Checkout behind its own import, ms", "Checkout alone, ms"},
       {"The same, beside 100,000 waiting payments", "Checkout beside 100,000 waiting payments, ms",
        "Checkout alone, ms"},
       {"Creates on the given database, to a local one", "Given creates/s", "Local creates/s"},
       {"A lone caller's latency there, to a local one", "Given lone caller p50, ms",
        "Local lone caller p50, ms"},
       {"Whole checkouts there, to a local one", "Given checkouts/s", "Local checkouts/s"},
       {"A search by customer, to a `GetPayment`", "Search by customer among many, ms",
        "Get among many, ms"},
       {"A search by metadata, to that", "Search by metadata among many, ms", "Get among many, ms"},
       {"A search by processor id, to that", "Search by processor id among many, ms",
        "Get among many, ms"},
       {"A history, to that", "History among many, ms", "Get among many, ms"},
       {"Creates at the large size with the sweeper busy, to 200,000",
        "Creates/s at the large size", "Creates/s at 200k"},
       {"`GetPayment` latency at those two sizes", "Get p50 at the large size, ms",
        "Get p50 at 200k, ms"},
       {"Deep `ListPayments` page latency at those two sizes", "List p50 at the large size, ms",
        "List p50 at 200k, ms"}});
  std::string text = "| Ratio | |\n| --- | ---: |\n";
  for (const auto& [title, over, under] : kRatios) {
    if (Median(over) > 0 && Median(under) > 0)
      absl::StrAppendFormat(&text, "| %s | %.2f |\n", title, Median(over) / Median(under));
  }
  text += "\n| Figure | Median | Range |\n| --- | ---: | ---: |\n";
  for (const std::string& name : names_) {
    absl::StrAppend(&text, "| ", name, " | ", Number(Median(name)), " | ",
                    Number(values_.at(name).front()), " to ", Number(values_.at(name).back()),
                    " |\n");
  }
  return text;
}

std::string Figures::Chart() const {
  constexpr std::array<std::array<const char*, 3>, 6> kBars = {
      {{"Textbook: a transaction a call", "Textbook creates/s", "#999"},
       {"Oncepay: paid through the sandbox", "Succeeded payments/s", "#26a"},
       {"Oncepay: new payments", "Creates/s", "#26a"},
       {"Oncepay: replays", "Replays/s", "#26a"},
       {"Ceiling: gRPC doing nothing", "Ceiling calls/s", "#999"},
       {"Oncepay: batches of 500", "Batched payments/s", "#26a"}}};
  double most = 1;
  for (const auto& [label, name, colour] : kBars) most = std::max(most, Median(name));
  std::string svg =
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 240" font-family="sans-serif" font-size="14">
<rect width="720" height="240" fill="#fff"/><text x="270" y="26" font-weight="bold">Payments a second</text>
)";
  for (int top = 44; const auto& [label, name, colour] : kBars) {
    const double width = 380 * Median(name) / most;
    absl::StrAppendFormat(
        &svg,
        R"(<text x="262" y="%d" text-anchor="end">%s</text><rect x="270" y="%d" width="%.0f" height="22" fill="%s"/><text x="%.0f" y="%d">%s</text>)"
        "\n",
        top + 16, label, top, width, colour, 276 + width, top + 16, Number(Median(name)));
    top += 31;
  }
  return svg + "</svg>\n";
}

}  // namespace oncepay::test
