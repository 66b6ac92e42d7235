// The API as a caller with plain generated stubs sees it.
#pragma once

#include <grpcpp/grpcpp.h>

#include <map>
#include <memory>
#include <string>

#include "domain/resources.h"
#include "google/protobuf/text_format.h"
#include "payments/v1/account_service.grpc.pb.h"
#include "payments/v1/event_service.grpc.pb.h"
#include "payments/v1/idempotency_service.grpc.pb.h"
#include "payments/v1/order_service.grpc.pb.h"
#include "payments/v1/payment_service.grpc.pb.h"
#include "payments/v1/report_service.grpc.pb.h"
#include "payments/v1/saved_method_service.grpc.pb.h"
#include "payments/v1/webhook_service.grpc.pb.h"
#include "support/rest.h"

namespace oncepay::test {

// A message, given as itself or in Protobuf's text format.
template <typename Message>
struct Given {
  Given(Message given) : message(std::move(given)) {}
  Given(const char* text) : Given(std::string(text)) {}
  Given(const std::string& text) {
    if (!google::protobuf::TextFormat::ParseFromString(text, &message))
      throw std::runtime_error("bad text: " + text);
  }
  Message message;
};

struct Ending {
  grpc::Status status;
  Metadata headers;
  Metadata trailers;

  bool ok() const { return status.ok(); }
  // "OK", "REPLAY" by the response header, or the code and the reason: "NOT_FOUND ORDER_NOT_FOUND".
  std::string outcome() const;
  std::string ErrorMetadata(const std::string& name) const;
  Strings BadFields() const;
  bool HasRetryInfo() const;
};

template <typename Response>
struct Got : Ending {
  Response response;
  const Response& operator*() const {
    if (!ok()) throw std::runtime_error(outcome() + ": " + status.error_message());
    return response;
  }
  const Response* operator->() const { return &**this; }
};

using Tally = std::map<std::string, int>;
template <typename Endings>
Tally TallyOf(const Endings& endings) {
  Tally tally;
  for (const Ending& ending : endings) ++tally[ending.outcome()];
  return tally;
}

Ending EndingOf(const google::rpc::Status& item_error);

class Watch {
 public:
  // Nothing at the end of the stream.
  std::optional<pb::Event> Next();
  void AwaitStart() { reader_->WaitForInitialMetadata(); }
  Ending End() { return {reader_->Finish()}; }

 private:
  friend class Api;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<pb::Event>> reader_;
};

// Has its own connection, which copies share. An empty key is not sent.
class Api {
  using Payments = pb::PaymentService::Stub;

 public:
  template <typename Stub, typename Request, typename Response>
  Got<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                     const std::type_identity_t<Given<Request>>& request,
                     const std::string& key = "") const {
    Got<Response> got;
    if (http_port_ != 0) {
      got.headers = key.empty() ? metadata_ : With("Idempotency-Key", key).metadata_;
      got.status = CallOverHttp(http_port_, timeout_, request.message, got.headers, got.response);
      return got;
    }
    grpc::ClientContext context;
    Prepare(context, key);
    Stub stub(channel_);
    Conclude((stub.*method)(&context, request.message, &got.response), context, got);
    return got;
  }
  explicit Api(const std::string& address,
               const std::shared_ptr<grpc::ChannelCredentials>& credentials =
                   grpc::InsecureChannelCredentials(),
               grpc::ChannelArguments arguments = {});

  // Without any of these, calls come from the user alice and have a minute.
  Api As(const std::string& user) const { return Anonymous().With("x-user-id", user); }
  Api Anonymous() const;
  Api With(const std::string& name, const std::string& value) const;
  Api Within(absl::Duration timeout) const;
  // Unary calls then go to that port, each on a connection of its own.
  Api OverHttp(int port) const;
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  void Prepare(grpc::ClientContext& context, const std::string& key) const;

  Got<pb::CreatePaymentResponse> Create(
      const std::string& key, const Given<pb::CreatePaymentRequest>& request = "amount: 999") const;
  Got<pb::BatchCreatePaymentsResponse> Batch(
      const Given<pb::BatchCreatePaymentsRequest>& request) const;
  Got<pb::ConfirmPaymentResponse> Confirm(const std::string& key, const std::string& id,
                                          const std::string& method) const;
  Got<pb::CapturePaymentResponse> Capture(const std::string& key, const std::string& id,
                                          std::optional<int64_t> amount = {}) const;
  Got<pb::CancelPaymentResponse> Cancel(const std::string& key, const std::string& id) const;
  Got<pb::CreateRefundResponse> Refund(const std::string& key, const std::string& id,
                                       std::optional<int64_t> amount = {},
                                       const std::string& reference = "") const;
  Got<pb::Payment> Get(const std::string& id) const;
  Got<pb::Payment> Wait(const std::string& id) const;
  Got<pb::Payment> WaitPastAction(const std::string& id) const;
  Got<pb::Refund> GetRefund(const std::string& id) const;
  Got<pb::ListDisputesResponse> Disputes(const Given<pb::ListDisputesRequest>& request = "") const;
  Got<pb::ListPaymentsResponse> List(const Given<pb::ListPaymentsRequest>& request = "") const;
  Got<pb::ListRefundsResponse> ListRefunds(const Given<pb::ListRefundsRequest>& request) const;
  Got<pb::CreateOrderResponse> Order(
      const std::string& key,
      const Given<pb::CreateOrderRequest>& request = "item: 'tea' quantity: 2") const;
  Got<pb::Order> GetOrder(const std::string& id) const;
  Got<pb::LookupKeyResponse> Lookup(
      const std::string& key,
      const Given<pb::LookupKeyRequest>& request = "method: 'CreatePayment'") const;
  Got<pb::VoidKeyResponse> Void(const std::string& key, const Given<pb::VoidKeyRequest>& request =
                                                            "method: 'CreatePayment'") const;
  Got<pb::ListEventsResponse> Events(const Given<pb::ListEventsRequest>& request = "") const;
  Got<pb::RedactPaymentResponse> Redact(const std::string& key, const std::string& id) const;
  Got<pb::SavedMethod> Method(const std::string& id) const;
  Got<pb::ListSavedMethodsResponse> Methods(
      const Given<pb::ListSavedMethodsRequest>& request = "") const;
  Got<pb::DeleteSavedMethodResponse> DeleteMethod(const std::string& key,
                                                  const std::string& id) const;
  Got<pb::Summary> Totals(const Given<pb::GetSummaryRequest>& request = "") const;
  Got<pb::ListSettlementsResponse> Settlements(
      const Given<pb::ListSettlementsRequest>& request = "") const;
  Got<pb::ListDiscrepanciesResponse> Discrepancies(
      const Given<pb::ListDiscrepanciesRequest>& request = "") const;
  std::unique_ptr<Watch> WatchFrom(int64_t after_sequence) const;

  // Each returns the resource once it is no longer processing.
  pb::Payment Pay(const std::string& payment_method,
                  const std::string& more_fields = "amount: 1000") const;
  pb::Payment Authorize(const std::string& payment_method) const {
    return Pay(payment_method, "amount: 1000 capture_method: CAPTURE_METHOD_MANUAL");
  }
  pb::Refund AwaitRefund(const std::string& id) const;
  // The types of the feed's events, with spaces between.
  std::string EventTypes() const;

 private:
  static void Conclude(grpc::Status status, const grpc::ClientContext& context, Ending& ending);

  std::shared_ptr<grpc::Channel> channel_;
  Metadata metadata_ = {{"x-user-id", "alice"}};
  absl::Duration timeout_ = absl::Minutes(1);
  int http_port_ = 0;
};

}  // namespace oncepay::test
