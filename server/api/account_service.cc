#include "api/unary.h"
#include "payments/paging.h"
#include "payments/v1/account_service.pb.h"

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
    const AccountTerms& terms = **next;
    pb::Account& account = *response.add_accounts();
    account.set_name(terms.name);
    account.set_processor(terms.processor);
    account.set_live(terms.is_live);
    account.set_shared(terms.users.empty());
    account.mutable_currencies()->Assign(terms.currencies.begin(), terms.currencies.end());
    account.set_priority(static_cast<int32_t>(terms.priority));
    account.set_disabled(terms.is_disabled);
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

}  // namespace

void AddAccountMethods(Handlers& handlers) {
  handlers.Add("/payments.v1.AccountService/ListAccounts", Scope::kRead, ServeListAccounts);
}

}  // namespace oncepay
