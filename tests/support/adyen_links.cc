// The part of AdyenBook that makes payment links, and is their page.
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "support/adyen_book.h"
#include "support/stripe_form.h"

namespace oncepay::test {
namespace adyen_links {
namespace {

using Json = nlohmann::json;

// The page also takes any other number after adyen_refused_ or adyen_advice_.
const Strings kCards = {
    "adyen_ok",        "adyen_renewal_fails", "adyen_3ds",   "adyen_3ds_post", "adyen_refused_2",
    "adyen_refused_6", "adyen_refused_12",    "adyen_error", "adyen_pending",  "adyen_debit"};

bool Offers(const Json& request, const std::string& card) {
  if (std::ranges::count(kCards, card) == 0 && !card.starts_with("adyen_refused_") &&
      !card.starts_with("adyen_advice_"))
    return false;
  const auto is_card = [&](const std::string& type) {
    return IsAmong(type, card == "adyen_debit" ? "sepadirectdebit" : "scheme visa");
  };
  const Strings allowed = request.value("allowedPaymentMethods", Strings());
  const Strings blocked = request.value("blockedPaymentMethods", Strings());
  return (allowed.empty() || std::ranges::any_of(allowed, is_card)) &&
         std::ranges::none_of(blocked, is_card);
}

std::string RefusalOf(std::string_view card) {
  if (absl::ConsumePrefix(&card, "adyen_refused_")) return std::string(card);
  if (card.starts_with("adyen_advice_")) return "2";
  return card == "adyen_error" ? "4" : "";
}

std::string Render(const AdyenBook::Link& link) {
  Json answer = link.request;
  answer["id"] = link.id;
  answer["status"] = link.status;
  answer["url"] = link.url;
  answer["reusable"] = link.request.value("reusable", false);
  answer["expiresAt"] =
      absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", link.expires_at, absl::UTCTimeZone());
  return answer.dump();
}

HttpServer::Response Page(int status, std::string_view html) {
  // With no icon named, a browser would ask the API for one.
  return {.status = status,
          .json = absl::StrCat("<!doctype html><title>Adyen stand-in</title>",
                               R"(<link rel="icon" href="data:,">)", html),
          .content_type = "text/html; charset=utf-8"};
}

std::string Form(const Json& request) {
  std::string html = R"(<form method="post"><select name="card">)";
  for (const std::string& card : kCards) {
    if (Offers(request, card))
      absl::StrAppend(&html, "<option value=\"", card, "\">", card, "</option>");
  }
  return html + R"(</select> <button name="result" value="approve">Pay</button></form>)";
}

}  // namespace
}  // namespace adyen_links

HttpServer::Response AdyenBook::CreateLink(const Json& body) {
  const absl::Time now = absl::Now();
  absl::Time expires_at = now + absl::Hours(24);
  if (body.contains("expiresAt") &&
      (!absl::ParseTime(absl::RFC3339_full, body.value("expiresAt", ""), &expires_at, nullptr) ||
       expires_at <= now || expires_at > now + absl::Hours(24 * 70)))
    return AdyenError(422, "000", "Field 'expiresAt' is not a time in the next 70 days.");
  if (!adyen_links::Offers(body, "adyen_ok") && !adyen_links::Offers(body, "adyen_debit"))
    return AdyenError(422, "000", "No payment method is available.");
  const std::string id = "PL" + NewPspReference();
  links[id] = {.id = id,
               .status = "active",
               .reference = body["reference"],
               .url = absl::StrCat(origin, "/link/", id),
               .expires_at = expires_at,
               .request = body};
  return {201, adyen_links::Render(links[id])};
}

HttpServer::Response AdyenBook::ReadOrExpireLink(const AdyenRoute& route) {
  // The spec has no 404.
  if (!links.contains(route.id)) return AdyenError(422, "000", "Payment link not found.");
  Link& link = CurrentLink(route.id);
  if (route.action == "expire_link") {
    if (!expires_paid_links && !IsAmong(link.status, "active expired"))
      return AdyenError(422, "000", "The payment link can no longer be updated.");
    link.status = "expired";
  }
  return {200, adyen_links::Render(link)};
}

AdyenBook::Link& AdyenBook::CurrentLink(const std::string& id) {
  Link& link = links.at(id);
  if (link.status == "active" && absl::Now() >= link.expires_at) link.status = "expired";
  return link;
}

std::string AdyenBook::PayLink(const std::string& link, const std::string& card,
                               bool was_opened_earlier) {
  Link& paid = CurrentLink(link);
  if (paid.status != "active" && !was_opened_earlier) return "";
  const Json& request = paid.request;
  if (!adyen_links::Offers(request, card))
    throw std::runtime_error("the link does not take " + card);
  const bool is_debit = card == "adyen_debit";
  const std::string psp = NewPspReference();
  Payment& payment = payments[psp] = {
      .psp = psp,
      .reference = paid.reference,
      .amount = request["amount"]["value"],
      .currency = request["amount"]["currency"],
      .shopper = request.value("shopperReference", ""),
      .method = is_debit ? "sepadirectdebit" : "visa",
      .is_manual = !is_debit && !ignores_manual_capture && request.value("manualCapture", false),
      .return_url = request.value("returnUrl", ""),
      .link = link,
      .card = card};
  psps_by_reference[payment.reference].push_back(psp);
  if (!is_debit && card != "adyen_pending") {
    Decide(payment, adyen_links::RefusalOf(card));
  } else if (paid.status == "active" && !request.value("reusable", false)) {
    paid.status = "paymentPending";
  }
  return payment.psp;
}

void AdyenBook::EndLinkPayment(const Payment& payment) {
  Link& link = links.at(payment.link);
  const bool is_approved = payment.state != State::kRefused;
  if (is_approved && !link.request.value("reusable", false)) link.status = "completed";
  if (link.status == "paymentPending") link.status = "active";
  Json& data = webhooks.back()["additionalData"];
  data["paymentLinkId"] = link.id;
  const Json metadata = link.request.value("metadata", Json::object());
  for (const auto& [name, value] : metadata.items()) data["metadata." + name] = value;
  // A shopper who is asked for consent does not give it.
  ReportCard(payment, is_approved && link.request.value("storePaymentMethodMode", "") == "enabled");
}

HttpServer::Response AdyenBook::ServePage(const std::string& link,
                                          const HttpServer::Request& request) {
  const Link& shown = CurrentLink(link);
  if (shown.status != "active") return adyen_links::Page(410, "<p>This link is closed.</p>");
  const std::string form = adyen_links::Form(shown.request);
  if (request.method != "POST") return adyen_links::Page(200, form);
  const std::string card =
      request.parameters.contains("card") ? request.parameters.at("card") : "adyen_ok";
  if (!adyen_links::Offers(shown.request, card))
    return adyen_links::Page(400, "<p>That card is not accepted.</p>" + form);
  // As if opened earlier, since its time may have run out since the check above.
  const Payment& payment = payments.at(PayLink(link, card, true));
  if (payment.state == State::kRefused)
    return adyen_links::Page(200, "<p>The payment was refused.</p>" + form);
  HttpServer::Response page =
      adyen_links::Page(payment.return_url.empty() ? 200 : 303, "<p>Thank you.</p>");
  if (!payment.return_url.empty()) page.headers["Location"] = payment.return_url;
  return page;
}

}  // namespace oncepay::test
