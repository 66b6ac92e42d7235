#include "processing/payers.h"

#include "accounts/customers.h"
#include "adapters/adapter.h"
#include "base/crypto.h"
#include "processing/processing_sql.h"

namespace oncepay {

absl::Status NamePayers(Session& session, const std::vector<Payer*>& payers) {
  if (payers.empty()) return absl::OkStatus();
  std::vector<std::string> hashes;
  hashes.reserve(payers.size());
  for (const Payer* payer : payers) hashes.push_back(Sha256(payer->id));
  Params wanted;
  wanted
      .SetTable("wanted", payers, Column("user_id", &Payer::user),
                Column("account", &Payer::account))
      .SetTable("wanted", hashes,
                Column("hash", [](const std::string& hash) { return Bytes{hash}; }));
  ABSL_RETURN_IF_ERROR(
      session.Run(processing_sql::kNamePayers,
                  Params(wanted).SetTable("wanted", payers, Column("name", [](const Payer*) {
                                            return absl::StrCat(kCustomerNamePrefix, RandomHex(16));
                                          }))));
  // A statement of its own, which sees the row of whoever won a race.
  return session.Run(processing_sql::kReadPayers, wanted, [&](const Row& row) {
    Payer& payer = *payers[row.Index(payers.size())];
    payer.name = row.Text("name");
    payer.customer = row.Text("customer");
  });
}

absl::Status NoteCustomer(Session& session, const Payer& payer, const std::string& made) {
  if (made.empty() || made == payer.customer) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(ClaimCustomers(session, {{payer.account, payer.user, "", made}}).status());
  const std::string hash = Sha256(payer.id);
  return session.Run(processing_sql::kNoteCustomer, Params()
                                                        .Set("made", made)
                                                        .Set("user_id", payer.user)
                                                        .Set("hash", Bytes{hash})
                                                        .Set("account", payer.account)
                                                        .Set("known", payer.customer));
}

}  // namespace oncepay
