#include "api/batch.h"
#include "api/methods.h"
#include "api/unary.h"
#include "api/waits.h"
#include "payments/queries.h"

namespace oncepay {
namespace {

void CreatePayment(OwnedCall call, const pb::CreatePaymentRequest& request,
                   pb::CreatePaymentResponse* response) {
  PaymentCreator& creator = call->backend().payment_creator;
  ServeMutation(std::move(call), creator, request, response);
}

template <typename Request, typename Response>
void ServeChange(OwnedCall call, const Request& request, Response* response) {
  PaymentChanger& changer = call->backend().payment_changer;
  ServeMutation(std::move(call), changer, request, response);
}

template <auto query, typename Request, typename Response>
void ServeList(OwnedCall call, const Request& request, Response* response) {
  Request normalized = request;
  const Violations violations = Normalize(normalized);
  bool counts = false;
  if constexpr (requires { request.include_total_size(); }) counts = request.include_total_size();
  ServeQuery(std::move(call), violations, std::move(normalized), response, query,
             /*is_slow=*/counts);
}

}  // namespace

void AddPaymentMethods(Handlers& handlers) {
  handlers.Add(kCreatePayment, CreatePayment);
  handlers.Add("/payments.v1.PaymentService/BatchCreatePayments", ServeBatch);
  handlers.Add(kConfirmPayment, ServeChange<pb::ConfirmPaymentRequest, pb::ConfirmPaymentResponse>);
  handlers.Add(kCapturePayment, ServeChange<pb::CapturePaymentRequest, pb::CapturePaymentResponse>);
  handlers.Add(kCancelPayment, ServeChange<pb::CancelPaymentRequest, pb::CancelPaymentResponse>);
  handlers.Add(kCreateRefund, ServeChange<pb::CreateRefundRequest, pb::CreateRefundResponse>);
  handlers.Add("/payments.v1.PaymentService/GetPayment",
               ServeGet<GetPayment, pb::GetPaymentRequest, pb::Payment>);
  handlers.Add("/payments.v1.PaymentService/GetRefund",
               ServeGet<GetRefund, pb::GetRefundRequest, pb::Refund>);
  handlers.Add("/payments.v1.PaymentService/ListPayments",
               ServeList<ListPayments, pb::ListPaymentsRequest, pb::ListPaymentsResponse>);
  handlers.Add("/payments.v1.PaymentService/ListRefunds",
               ServeList<ListRefunds, pb::ListRefundsRequest, pb::ListRefundsResponse>);
  handlers.Add("/payments.v1.PaymentService/WaitPayment", ServeWaitPayment);
  handlers.Add("/payments.v1.PaymentService/WaitRefund", ServeWaitRefund);
  handlers.Add("/payments.v1.PaymentService/GetDispute",
               ServeGet<GetDispute, pb::GetDisputeRequest, pb::Dispute>);
  handlers.Add("/payments.v1.PaymentService/ListDisputes",
               ServeList<ListDisputes, pb::ListDisputesRequest, pb::ListDisputesResponse>);
}

}  // namespace oncepay
