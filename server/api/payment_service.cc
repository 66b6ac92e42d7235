#include "api/batch.h"
#include "api/methods.h"
#include "api/unary.h"
#include "api/waits.h"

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

template <typename Request, typename Response>
void ServeErasure(OwnedCall call, const Request& request, Response* response) {
  PaymentRedactor& redactor = call->backend().payment_redactor;
  ServeMutation(std::move(call), redactor, request, response);
}

}  // namespace

void AddPaymentMethods(Handlers& handlers) {
  handlers.Add(kCreatePayment, Scope::kCharge, CreatePayment);
  handlers.Add(kRedactPayment, Scope::kErase,
               ServeErasure<pb::RedactPaymentRequest, pb::RedactPaymentResponse>);
  handlers.Add("/payments.v1.PaymentService/BatchCreatePayments", Scope::kCharge, ServeBatch);
  handlers.Add(kConfirmPayment, Scope::kCharge,
               ServeChange<pb::ConfirmPaymentRequest, pb::ConfirmPaymentResponse>);
  handlers.Add(kCapturePayment, Scope::kCharge,
               ServeChange<pb::CapturePaymentRequest, pb::CapturePaymentResponse>);
  handlers.Add(kCancelPayment, Scope::kCharge,
               ServeChange<pb::CancelPaymentRequest, pb::CancelPaymentResponse>);
  handlers.Add(kCreateRefund, Scope::kRefund,
               ServeChange<pb::CreateRefundRequest, pb::CreateRefundResponse>);
  handlers.Add("/payments.v1.PaymentService/GetPayment", Scope::kRead,
               ServeGet<GetPayment, pb::GetPaymentRequest, pb::Payment>);
  handlers.Add("/payments.v1.PaymentService/GetRefund", Scope::kRead,
               ServeGet<GetRefund, pb::GetRefundRequest, pb::Refund>);
  handlers.Add("/payments.v1.PaymentService/ListPayments", Scope::kRead,
               ServeRead<ListPayments, pb::ListPaymentsRequest, pb::ListPaymentsResponse>);
  handlers.Add("/payments.v1.PaymentService/ListRefunds", Scope::kRead,
               ServeRead<ListRefunds, pb::ListRefundsRequest, pb::ListRefundsResponse>);
  handlers.Add("/payments.v1.PaymentService/WaitPayment", Scope::kRead, ServeWaitPayment);
  handlers.Add("/payments.v1.PaymentService/WaitRefund", Scope::kRead, ServeWaitRefund);
  handlers.Add("/payments.v1.PaymentService/GetDispute", Scope::kRead,
               ServeGet<GetDispute, pb::GetDisputeRequest, pb::Dispute>);
  handlers.Add("/payments.v1.PaymentService/ListDisputes", Scope::kRead,
               ServeRead<ListDisputes, pb::ListDisputesRequest, pb::ListDisputesResponse>);
}

void AddSavedMethodMethods(Handlers& handlers) {
  handlers.Add(kDeleteSavedMethod, Scope::kErase,
               ServeErasure<pb::DeleteSavedMethodRequest, pb::DeleteSavedMethodResponse>);
  handlers.Add("/payments.v1.SavedMethodService/GetSavedMethod", Scope::kRead,
               ServeGet<GetSavedMethod, pb::GetSavedMethodRequest, pb::SavedMethod>);
  handlers.Add(
      "/payments.v1.SavedMethodService/ListSavedMethods", Scope::kRead,
      ServeRead<ListSavedMethods, pb::ListSavedMethodsRequest, pb::ListSavedMethodsResponse>);
}

}  // namespace oncepay
