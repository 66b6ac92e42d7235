#include "support/api.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/crypto.h"
#include "google/rpc/error_details.pb.h"

namespace oncepay::test {
namespace {

template <typename Detail>
std::optional<Detail> DetailOf(const grpc::Status& status) {
  google::rpc::Status all;
  if (!all.ParseFromString(status.error_details())) return std::nullopt;
  for (const auto& any : all.details()) {
    if (Detail detail; any.UnpackTo(&detail)) return detail;
  }
  return std::nullopt;
}

template <typename Request>
Request WithId(const std::string& id) {
  Request request;
  request.set_id(id);
  return request;
}

template <typename Request>
Request WithKey(Request request, const std::string& key) {
  request.set_key(key);
  return request;
}

}  // namespace

std::string Ending::outcome() const {
  if (ok()) {
    const auto replayed = headers.find("x-idempotent-replayed");
    return replayed == headers.end() ? "OK" : replayed->second == "true" ? "REPLAY" : "ODD HEADER";
  }
  const auto info = DetailOf<google::rpc::ErrorInfo>(status);
  return absl::StrCat(absl::StatusCodeToString(static_cast<absl::StatusCode>(status.error_code())),
                      info ? " " + info->reason() : "");
}

std::string Ending::ErrorMetadata(const std::string& name) const {
  const auto info = DetailOf<google::rpc::ErrorInfo>(status);
  return info && info->metadata().contains(name) ? info->metadata().at(name) : "";
}

Strings Ending::BadFields() const {
  Strings fields;
  if (const auto bad = DetailOf<google::rpc::BadRequest>(status)) {
    for (const auto& violation : bad->field_violations()) fields.push_back(violation.field());
  }
  return fields;
}

bool Ending::HasRetryInfo() const { return DetailOf<google::rpc::RetryInfo>(status).has_value(); }

Ending EndingOf(const google::rpc::Status& item_error) {
  return {{static_cast<grpc::StatusCode>(item_error.code()), item_error.message(),
           item_error.SerializeAsString()}};
}

std::optional<pb::Event> Watch::Next() {
  pb::Event event;
  return reader_->Read(&event) ? std::optional(event) : std::nullopt;
}

Api::Api(const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials,
         grpc::ChannelArguments arguments) {
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  channel_ = grpc::CreateCustomChannel(address, credentials, arguments);
}

Api Api::Anonymous() const {
  Api copy = *this;
  copy.metadata_.erase("x-user-id");
  return copy;
}

Api Api::With(const std::string& name, const std::string& value) const {
  Api copy = *this;
  copy.metadata_.emplace(name, value);
  return copy;
}

Api Api::Within(absl::Duration timeout) const {
  Api copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

Api Api::OverHttp(int port) const {
  Api copy = *this;
  copy.http_port_ = port;
  return copy;
}

void Api::Prepare(grpc::ClientContext& context, const std::string& key) const {
  context.set_deadline(absl::ToChronoTime(absl::Now() + timeout_));
  for (const auto& [name, value] : metadata_) context.AddMetadata(name, value);
  if (!key.empty()) context.AddMetadata("idempotency-key", key);
}

void Api::Conclude(grpc::Status status, const grpc::ClientContext& context, Ending& ending) {
  const auto copy = [](const auto& from, Metadata& to) {
    for (const auto& [name, value] : from)
      to.emplace(std::string(name.begin(), name.end()), std::string(value.begin(), value.end()));
  };
  ending.status = std::move(status);
  copy(context.GetServerInitialMetadata(), ending.headers);
  copy(context.GetServerTrailingMetadata(), ending.trailers);
}

Got<pb::CreatePaymentResponse> Api::Create(const std::string& key,
                                           const Given<pb::CreatePaymentRequest>& request) const {
  return Call(&Payments::CreatePayment, request.message, key);
}

Got<pb::BatchCreatePaymentsResponse> Api::Batch(
    const Given<pb::BatchCreatePaymentsRequest>& request) const {
  return Call(&Payments::BatchCreatePayments, request.message);
}

Got<pb::ConfirmPaymentResponse> Api::Confirm(const std::string& key, const std::string& id,
                                             const std::string& method) const {
  auto request = WithId<pb::ConfirmPaymentRequest>(id);
  request.set_payment_method(method);
  return Call(&Payments::ConfirmPayment, request, key);
}

Got<pb::CapturePaymentResponse> Api::Capture(const std::string& key, const std::string& id,
                                             std::optional<int64_t> amount) const {
  auto request = WithId<pb::CapturePaymentRequest>(id);
  if (amount) request.set_amount(*amount);
  return Call(&Payments::CapturePayment, request, key);
}

Got<pb::CancelPaymentResponse> Api::Cancel(const std::string& key, const std::string& id) const {
  return Call(&Payments::CancelPayment, WithId<pb::CancelPaymentRequest>(id), key);
}

Got<pb::CreateRefundResponse> Api::Refund(const std::string& key, const std::string& id,
                                          std::optional<int64_t> amount,
                                          const std::string& reference) const {
  pb::CreateRefundRequest request;
  request.set_payment_id(id);
  request.set_reference(reference);
  if (amount) request.set_amount(*amount);
  return Call(&Payments::CreateRefund, request, key);
}

Got<pb::Payment> Api::Get(const std::string& id) const {
  return Call(&Payments::GetPayment, WithId<pb::GetPaymentRequest>(id));
}

Got<pb::Payment> Api::Wait(const std::string& id) const {
  return Call(&Payments::WaitPayment, WithId<pb::WaitPaymentRequest>(id));
}

Got<pb::Refund> Api::GetRefund(const std::string& id) const {
  return Call(&Payments::GetRefund, WithId<pb::GetRefundRequest>(id));
}

Got<pb::ListPaymentsResponse> Api::List(const Given<pb::ListPaymentsRequest>& request) const {
  return Call(&Payments::ListPayments, request.message);
}

Got<pb::ListRefundsResponse> Api::ListRefunds(const Given<pb::ListRefundsRequest>& request) const {
  return Call(&Payments::ListRefunds, request.message);
}

Got<pb::CreateOrderResponse> Api::Order(const std::string& key,
                                        const Given<pb::CreateOrderRequest>& request) const {
  return Call(&pb::OrderService::Stub::CreateOrder, request.message, key);
}

Got<pb::Order> Api::GetOrder(const std::string& id) const {
  return Call(&pb::OrderService::Stub::GetOrder, WithId<pb::GetOrderRequest>(id));
}

Got<pb::LookupKeyResponse> Api::Lookup(const std::string& key,
                                       const Given<pb::LookupKeyRequest>& request) const {
  return Call(&pb::IdempotencyService::Stub::LookupKey, WithKey(request.message, key));
}

Got<pb::VoidKeyResponse> Api::Void(const std::string& key,
                                   const Given<pb::VoidKeyRequest>& request) const {
  return Call(&pb::IdempotencyService::Stub::VoidKey, WithKey(request.message, key));
}

Got<pb::ListEventsResponse> Api::Events(const Given<pb::ListEventsRequest>& request) const {
  return Call(&pb::EventService::Stub::ListEvents, request.message);
}

Got<pb::RedactPaymentResponse> Api::Redact(const std::string& key, const std::string& id) const {
  return Call(&Payments::RedactPayment, "id: '" + id + "'", key);
}

Got<pb::SavedMethod> Api::Method(const std::string& id) const {
  return Call(&pb::SavedMethodService::Stub::GetSavedMethod, "id: '" + id + "'");
}

Got<pb::ListSavedMethodsResponse> Api::Methods(
    const Given<pb::ListSavedMethodsRequest>& request) const {
  return Call(&pb::SavedMethodService::Stub::ListSavedMethods, request);
}

Got<pb::DeleteSavedMethodResponse> Api::DeleteMethod(const std::string& key,
                                                     const std::string& id) const {
  return Call(&pb::SavedMethodService::Stub::DeleteSavedMethod, "id: '" + id + "'", key);
}

Got<pb::Summary> Api::Totals(const Given<pb::GetSummaryRequest>& request) const {
  return Call(&pb::ReportService::Stub::GetSummary, request);
}

Got<pb::ListSettlementsResponse> Api::Settlements(
    const Given<pb::ListSettlementsRequest>& request) const {
  return Call(&pb::ReportService::Stub::ListSettlements, request);
}

Got<pb::ListDiscrepanciesResponse> Api::Discrepancies(
    const Given<pb::ListDiscrepanciesRequest>& request) const {
  return Call(&pb::ReportService::Stub::ListDiscrepancies, request);
}

std::unique_ptr<Watch> Api::WatchFrom(int64_t after_sequence) const {
  auto watch = std::make_unique<Watch>();
  Prepare(watch->context_, "");
  pb::WatchEventsRequest request;
  request.set_after_sequence(after_sequence);
  watch->reader_ = pb::EventService::Stub(channel_).WatchEvents(&watch->context_, request);
  return watch;
}

pb::Payment Api::Pay(const std::string& payment_method, const std::string& more_fields) const {
  return *Wait(
      Create(RandomHex(8), absl::StrCat("payment_method: '", payment_method, "' ", more_fields))
          ->payment()
          .id());
}

pb::Refund Api::AwaitRefund(const std::string& id) const {
  return *Call(&Payments::WaitRefund, "id: '" + id + "'");
}

Got<pb::Payment> Api::WaitPastAction(const std::string& id) const {
  return Call(&Payments::WaitPayment, "past_action: true id: '" + id + "'");
}

Got<pb::ListDisputesResponse> Api::Disputes(const Given<pb::ListDisputesRequest>& request) const {
  return Call(&Payments::ListDisputes, request);
}

std::string Api::EventTypes() const {
  const pb::ListEventsResponse page = *Events("page_size: 1000");
  std::string types;
  for (const pb::Event& event : page.events())
    absl::StrAppend(&types, types.empty() ? "" : " ", event.type());
  return types;
}

}  // namespace oncepay::test
