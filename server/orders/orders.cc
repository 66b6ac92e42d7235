#include "orders/orders.h"

#include "base/crypto.h"
#include "idempotency/claims.h"
#include "orders/orders_sql.h"

namespace oncepay {

struct OrderCreator::Call final : Request {
  using Request::Request;
  pb::Order order;
};

namespace {

using Call = OrderCreator::Call;

absl::StatusOr<Verdicts> Commit(Session& session, absl::Duration ttl,
                                const std::vector<Call*>& batch) {
  std::vector<Claim> claims;
  claims.reserve(batch.size());
  for (const Call* call : batch)
    claims.push_back({call, call->Giving(call->order.id(), call->order.SerializeAsString())});
  return ClaimAndWrite(
      session, ttl, std::move(claims), orders_sql::kCreate,
      Params().SetTable(
          "new_orders", batch,
          Column("user_id", [](const Call* call) { return call->caller.user; }),
          Column("id", [](const Call* call) { return call->order.id(); }),
          Column("item", [](const Call* call) { return call->order.item(); }),
          Column("quantity", [](const Call* call) { return int64_t{call->order.quantity()}; })));
}

}  // namespace

OrderCreator::OrderCreator(Engine& engine) : lane_(engine, Commit) {}

void OrderCreator::Submit(Caller caller, std::optional<Key> key, pb::CreateOrderRequest request,
                          Reply<Answer> reply) {
  if (const Violations violations = Normalize(request); !violations.empty())
    return reply(violations.ToStatus());
  auto call = std::make_unique<Call>(std::move(caller), std::move(key), request);
  call->order.set_id(NewId("ord_"));
  call->order.set_item(request.item());
  call->order.set_quantity(request.quantity());
  call->reply = std::move(reply);
  lane_.Submit(std::move(call));
}

absl::StatusOr<pb::Order> GetOrder(Session& session, const std::string& user,
                                   const std::string& id) {
  absl::StatusOr<pb::Order> found = NotFound("order");
  ABSL_RETURN_IF_ERROR(session.Run(
      orders_sql::kGet, Params().Set("user_id", user).Set("id", id), [&](const Row& row) {
        pb::Order& order = found.emplace();
        order.set_id(id);
        order.set_item(row.Text("item"));
        order.set_quantity(static_cast<int>(row.Int("quantity")));
        *order.mutable_create_time() = ToTimestamp(row.Time("created_at"));
      }));
  return found;
}

}  // namespace oncepay
