#include "api/methods.h"
#include "api/unary.h"

namespace oncepay {
namespace {

void CreateOrder(OwnedCall call, const pb::CreateOrderRequest& request,
                 pb::CreateOrderResponse* response) {
  OrderCreator& creator = call->backend().order_creator;
  ServeMutation(std::move(call), creator, request, response);
}

}  // namespace

void AddOrderMethods(Handlers& handlers) {
  handlers.Add(kCreateOrder, Scope::kCharge, CreateOrder);
  handlers.Add("/payments.v1.OrderService/GetOrder", Scope::kRead,
               ServeGet<GetOrder, pb::GetOrderRequest, pb::Order>);
}

}  // namespace oncepay
