#include "api/methods.h"
#include "api/services.h"
#include "api/unary.h"
#include "payments/v1/order_service.grpc.pb.h"

namespace oncepay {
namespace {

class OrderService final : public pb::OrderService::CallbackService {
 public:
  explicit OrderService(const Backend& backend) : backend_(backend) {}

  Reactor* CreateOrder(Context* context, const pb::CreateOrderRequest* request,
                       pb::CreateOrderResponse* response) override {
    return ServeMutation(backend_, context, kCreateOrder, backend_.order_creator, request,
                         response);
  }

  Reactor* GetOrder(Context* context, const pb::GetOrderRequest* request,
                    pb::Order* response) override {
    return ServeGet(backend_, context, "/payments.v1.OrderService/GetOrder", request->id(),
                    response, oncepay::GetOrder);
  }

 private:
  const Backend& backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewOrderService(const Backend& backend) {
  return std::make_unique<OrderService>(backend);
}

}  // namespace oncepay
