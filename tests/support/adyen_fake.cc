#include "support/adyen_fake.h"

#include "support/stripe_form.h"

namespace oncepay::test {
namespace adyen_fake {
namespace {

HttpServer::Response Transient(HttpServer::Response error) {
  error.headers["transient-error"] = "true";
  return error;
}

HttpServer::Response InFlight(int status) {
  return Transient(AdyenError(status, "704", "request already processed or in progress"));
}

std::optional<HttpServer::Response> RefusalFor(AdyenFake::Fault fault) {
  switch (fault) {
    case AdyenFake::Fault::kInFlight:
      return InFlight(422);
    case AdyenFake::Fault::kKeyStoreDown:
      return Transient(
          AdyenError(503, "703", "required resource temporarily unavailable", "internal"));
    case AdyenFake::Fault::kUnauthorized:
      return AdyenError(401, "000", "HTTP Status Response - Unauthorized", "security");
    case AdyenFake::Fault::kRateLimit:
      // The spec has no 429, so this has none of its form.
      return HttpServer::Response{429, "Too Many Requests"};
    default:
      return std::nullopt;
  }
}

const nlohmann::json& FieldsOf(const AdyenFake::Request& request, const AdyenRoute& route) {
  return route.has_body ? request.body : request.query;
}

}  // namespace
}  // namespace adyen_fake

AdyenFake::AdyenFake(std::string_view merchant)
    : merchant_(merchant),
      http_([this](HttpServer::Request http) { return Serve(std::move(http)); }) {
  const absl::MutexLock lock(mutex_);
  for (const std::string_view name : {merchant, kMerchant, kOtherMerchant})
    books_[std::string(name)] = {.merchant = std::string(name), .origin = http_.url()};
}

AdyenFake::~AdyenFake() {
  const absl::MutexLock lock(mutex_);
  is_closing_ = true;
}

Strings AdyenFake::Flags(std::string_view api_key) const {
  if (api_key.empty()) api_key = merchant_ == kOtherMerchant ? kOtherMerchantsKey : kApiKey;
  return {"--processor",
          "adyen",
          "--adyen-url",
          url(),
          "--adyen-api-key",
          std::string(api_key),
          "--adyen-merchant-account",
          merchant_,
          "--adyen-hmac-key",
          std::string(kHmacKey),
          "--adyen-report-key",
          std::string(kReportKey)};
}

std::string AdyenFake::MerchantOf(std::string_view api_key, const AdyenRoute& route) const {
  if (route.action == "report") return api_key == kReportKey ? merchant_ : "";
  if (api_key == kOtherMerchantsKey) return std::string(kOtherMerchant);
  if (api_key != kApiKey && api_key != kRotatedKey) return "";
  return merchant_ == kOtherMerchant ? std::string(kMerchant) : merchant_;
}

HttpServer::Response AdyenFake::ServePage(const HttpServer::Request& http) {
  const std::string link = http.path.substr(http.path.rfind('/') + 1);
  const absl::MutexLock lock(mutex_);
  for (auto& [name, book] : books_) {
    if (!book.links.contains(link)) continue;
    HttpServer::Response page = book.ServePage(link, http);
    QueueWebhooksOf(book);
    return page;
  }
  return {.status = 404, .json = "Not Found", .content_type = "text/plain"};
}

std::optional<HttpServer::Response> AdyenFake::Serve(HttpServer::Request http) {
  if (http.path.starts_with("/link/")) return ServePage(http);
  const AdyenRoute route = RouteAdyenRequest(http.method, http.path);
  Json body = Json::parse(http.body, nullptr, false);
  if (!body.is_object()) body = nullptr;
  const Request request{
      route.action,         http.path, http.method == "POST" ? http.headers["idempotency-key"] : "",
      std::move(body),      http.body, http.headers["x-api-key"],
      Json(http.parameters)};
  const absl::MutexLock lock(mutex_);
  requests_.push_back(request);
  if (requests_.size() > 10000) requests_.pop_front();
  const auto can_go = [this] { return !is_hanging_ || is_closing_; };
  mutex_.Await(absl::Condition(&can_go));
  if (is_down_) return HttpServer::Response{503, "Service Unavailable"};
  std::optional<HttpServer::Response> response =
      Handle(request, route, http.headers["content-type"]);
  if (response && !request.key.empty()) response->headers["Idempotency-Key"] = request.key;
  return response;
}

std::optional<HttpServer::Response> AdyenFake::Handle(const Request& request,
                                                      const AdyenRoute& route,
                                                      std::string_view content_type) {
  const Fault fault = NextFault(request.action);
  if (fault == Fault::kLoseRequest) return std::nullopt;
  if (fault == Fault::kHoldRequest) Hold();
  if (auto refusal = adyen_fake::RefusalFor(fault)) return refusal;
  const std::string merchant = MerchantOf(request.api_key, route);
  if (route.action.empty()) return AdyenError(404, "000", "Not Found");
  if (merchant.empty()) return adyen_fake::RefusalFor(Fault::kUnauthorized);
  const bool is_report = route.action == "report";
  if (route.has_body && (request.body.is_null() || !content_type.starts_with("application/json")))
    return AdyenError(400, "702", "The body is not a JSON object.");
  const Json named = is_report
                         ? Json(route.id)
                         : adyen_fake::FieldsOf(request, route).value("merchantAccount", Json());
  if (!IsAmong(route.action, "details get_link expire_link") && named != merchant)
    return AdyenError(403, "901", "Invalid Merchant Account", "security");
  if (request.key.size() > 64) return AdyenError(400, "702", "The idempotency key is too long.");
  if (!request.key.empty() && !keys_in_flight_.insert(request.key).second)
    return adyen_fake::InFlight(409);

  HttpServer::Response response = Execute(books_.at(merchant), request, route, fault);
  if (fault == Fault::kHoldAnswer) Hold();
  if (latency_ > absl::ZeroDuration())
    mutex_.AwaitWithTimeout(absl::Condition(&is_closing_), latency_);
  keys_in_flight_.erase(request.key);
  if (fault == Fault::kLoseAnswer) return std::nullopt;
  return response;
}

HttpServer::Response AdyenFake::Execute(AdyenBook& book, const Request& request,
                                        const AdyenRoute& route, Fault fault) {
  // Whatever the path, the body and the merchant account.
  if (answers_by_key_.contains(request.key)) return answers_by_key_[request.key];
  const Json& fields = adyen_fake::FieldsOf(request, route);
  std::optional<HttpServer::Response> response;
  if (route.action != "report") response = CheckAdyenRequest(route.action, fields);
  if (!response && fault != Fault::kFailBeforeActing) response = book.Apply(route, fields);
  if (!response || fault == Fault::kFailAfterActing)
    response = AdyenError(500, "903", "Internal error", "internal");
  QueueWebhooksOf(book);
  if (!request.key.empty()) answers_by_key_[request.key] = *response;
  return *response;
}

AdyenFake::Fault AdyenFake::NextFault(const std::string& action) {
  std::deque<Fault>& queue = faults_[action];
  if (queue.empty()) return Fault::kNone;
  const Fault fault = queue.front();
  queue.pop_front();
  return fault;
}

void AdyenFake::Hold() {
  const auto is_released = [this, seen = releases_] { return releases_ != seen || is_closing_; };
  ++held_;
  mutex_.Await(absl::Condition(&is_released));
}

void AdyenFake::QueueWebhooksOf(AdyenBook& book) {
  for (Json& item : book.webhooks) Queue(std::move(item));
  book.webhooks.clear();
}

void AdyenFake::Inject(const std::string& action, Fault fault, int times) {
  const absl::MutexLock lock(mutex_);
  faults_[action].insert(faults_[action].end(), times, fault);
}

void AdyenFake::ClearFaults() {
  Edit([&](AdyenBook&) { faults_.clear(); });
}

void AdyenFake::SetDown(bool is_down) {
  Edit([&](AdyenBook&) { is_down_ = is_down; });
}

void AdyenFake::SetHanging(bool is_hanging) {
  Edit([&](AdyenBook&) { is_hanging_ = is_hanging; });
}

void AdyenFake::SetLatency(absl::Duration latency) {
  Edit([&](AdyenBook&) { latency_ = latency; });
}

void AdyenFake::AwaitHeld() {
  Await("a request to be held", [&] {
    const absl::MutexLock lock(mutex_);
    return held_ > 0;
  });
}

void AdyenFake::Release() {
  const absl::MutexLock lock(mutex_);
  ++releases_;
  held_ = 0;
}

void AdyenFake::ForgetKeys() {
  Edit([&](AdyenBook&) { answers_by_key_.clear(); });
}

AdyenBook AdyenFake::book() {
  const absl::MutexLock lock(mutex_);
  return books_.at(merchant_);
}

void AdyenFake::Edit(const std::function<void(AdyenBook&)>& edit) {
  const absl::MutexLock lock(mutex_);
  edit(books_.at(merchant_));
  QueueWebhooksOf(books_.at(merchant_));
}

std::vector<AdyenFake::Request> AdyenFake::requests(std::string_view action) {
  const absl::MutexLock lock(mutex_);
  std::vector<Request> matching;
  std::ranges::copy_if(requests_, std::back_inserter(matching), [&](const Request& request) {
    return action.empty() || request.action == action;
  });
  return matching;
}

}  // namespace oncepay::test
