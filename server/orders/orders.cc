#include "orders/orders.h"

#include "base/crypto.h"
#include "orders/orders_sql.h"

namespace oncepay {
namespace {

class CreateOrders final : public StatementEffect {
 public:
  CreateOrders() : StatementEffect(orders_sql::kCreate) {}

 private:
  void Bind(Batch batch, Params& params) override {
    params.AddColumns(
        batch,
        [](const Mutation* m) -> std::string_view {
          return m->As<pb::CreateOrderRequest>().item();
        },
        [](const Mutation* m) -> int64_t { return m->As<pb::CreateOrderRequest>().quantity(); });
  }
};

}  // namespace

OrderCreator::OrderCreator(Engine& engine)
    : engine_(engine), lane_(engine.AddLane(std::make_unique<CreateOrders>())) {}

void OrderCreator::Submit(Caller caller, Key key, const pb::CreateOrderRequest& request,
                          Reply<Answer> reply) {
  auto normalized = std::make_unique<pb::CreateOrderRequest>(request);
  if (const Violations violations = Normalize(*normalized); !violations.empty())
    return reply(violations.ToStatus());
  pb::Order order;
  order.set_id(NewId("ord_"));
  order.set_item(request.item());
  order.set_quantity(request.quantity());
  engine_.Submit(lane_,
                 {.caller = std::move(caller),
                  .key = std::move(key),
                  .request = std::move(normalized),
                  .proposal = {.resource_id = order.id(), .answer = order.SerializeAsString()},
                  .reply = std::move(reply)});
}

absl::StatusOr<pb::Order> GetOrder(Session& session, const std::string& user,
                                   const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const Rows rows, session.Run(orders_sql::kGet, Params::Of(user, id)));
  if (rows.empty()) return NotFound("order");
  pb::Order order;
  order.set_id(id);
  order.set_item(rows.front().Text(0));
  order.set_quantity(static_cast<int>(rows.front().Int(1)));
  *order.mutable_create_time() = ToTimestamp(rows.front().Time(2));
  return order;
}

}  // namespace oncepay
