#include "api/operator_actions.h"
#include "api/unary.h"
#include "payments/paging.h"

namespace oncepay {
namespace {

absl::StatusOr<pb::ListAccountsResponse> PageOfAccounts(const Routing& routing,
                                                        const std::string& user,
                                                        const pb::ListAccountsRequest& request) {
  Violations violations;
  const int page_size = PageSize(request.page_size(), violations);
  ABSL_RETURN_IF_ERROR(violations.ToStatus());
  const std::string query = "accounts\n" + user;
  const std::vector<const AccountTerms*> usable = routing.UsableBy(user);
  auto next = usable.begin();
  if (!request.page_token().empty()) {
    ABSL_ASSIGN_OR_RETURN(const Cursor first, FromPageToken(request.page_token(), query));
    next = std::ranges::find(usable, first.id, &AccountTerms::name);
    if (next == usable.end())
      return InvalidField("page_token", "is out of date; list the accounts again");
  }
  pb::ListAccountsResponse response;
  for (; next != usable.end() && response.accounts_size() < page_size; ++next) {
    *response.add_accounts() = ShownOf(**next);
  }
  if (next != usable.end())
    response.set_next_page_token(ToPageToken({absl::UnixEpoch(), (*next)->name}, query));
  return response;
}

void ServeListAccounts(OwnedCall arrived, const pb::ListAccountsRequest& request,
                       pb::ListAccountsResponse* response) {
  Admit(std::move(arrived), {.calls = 1}, [&request, response](OwnedCall call) {
    auto page = PageOfAccounts(*call->backend().policy.routing(), call->caller().user, request);
    FinishWith(std::move(call), response)(std::move(page));
  });
}

void ServeGetCaller(OwnedCall arrived, const pb::GetCallerRequest& /*request*/,
                    pb::Caller* response) {
  Admit(std::move(arrived), {.calls = 1}, [response](OwnedCall call) {
    const Identity& identity = call->identity();
    response->set_actor(identity.actor.id);
    response->set_actor_label(identity.actor.label);
    response->set_user(identity.user);
    response->mutable_users()->Assign(identity.users.begin(), identity.users.end());
    if (identity.users.empty() && !identity.user.empty()) response->add_users(identity.user);
    for (size_t i = 0; i < kScopeNames.size(); ++i) {
      if (identity.scopes.Allow(static_cast<Scope>(i))) response->add_scopes(kScopeNames.at(i));
    }
    Finish(std::move(call), absl::OkStatus());
  });
}

}  // namespace

pb::Account ShownOf(const AccountTerms& terms) {
  pb::Account account;
  account.set_name(terms.name);
  account.set_processor(terms.processor);
  account.set_live(terms.is_live);
  account.set_shared(terms.users.empty());
  account.mutable_currencies()->Assign(terms.currencies.begin(), terms.currencies.end());
  account.set_priority(static_cast<int32_t>(terms.priority));
  account.set_disabled(terms.is_disabled);
  return account;
}

void AddAccountMethods(Handlers& handlers) {
  handlers.Add("/payments.v1.AccountService/GetCaller", Scope::kNone, ServeGetCaller);
  handlers.Add("/payments.v1.AccountService/ListAccounts", Scope::kRead, ServeListAccounts);
}

}  // namespace oncepay
