// What a method does once it holds its key. The two shapes here contain all the key logic: a
// method derives from one of them and writes only its own rows.

#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "idempotency/mutation.h"
#include "postgres/session.h"

namespace oncepay {

// Mutations that commit together. No two have the same key.
using Batch = std::span<Mutation* const>;

// The mutation needs another round: it lost a race to a row that it could not yet see, or it has
// been given a refusal that must wait for the key.
struct Again {};
// Nothing, a refusal, or what the key holds.
using Verdict = std::variant<Again, absl::Status, Answer>;

class Effect {
 public:
  virtual ~Effect() = default;

  // Returns a verdict for each mutation, once all that it reports is durable. After an error the
  // engine may call it again with any part of the batch. Called from several threads.
  virtual absl::StatusOr<std::vector<Verdict>> Commit(Session& session, absl::Duration ttl,
                                                      Batch batch) = 0;

  // Called after each successful Commit.
  virtual void OnCommitted(Batch /*batch*/) {}
};

// Claims the keys and writes in a single statement. For creates, whose resource id and answer are
// in the mutation's proposal beforehand.
class StatementEffect : public Effect {
 public:
  absl::StatusOr<std::vector<Verdict>> Commit(Session& session, absl::Duration ttl,
                                              Batch batch) final;

 protected:
  // `clauses` are WITH clauses. They write a resource for each position that is not in `lost`.
  // $3, $6 and $8 are arrays of the users, resource ids and answers; Bind adds $9 and up.
  explicit StatementEffect(std::string_view clauses);

  // Returns the mutations to write now; the others go round again. It may give those a refusal,
  // from what is committed. A constraint must back that against races.
  virtual absl::StatusOr<std::vector<Mutation*>> Screen(Session& /*session*/, Batch batch) {
    return std::vector(batch.begin(), batch.end());
  }
  virtual void Bind(Batch batch, Params& params) = 0;

 private:
  const std::string statement_;
};

// Claims the keys, lets Apply lock, decide and write, and drops the claims that it refuses.
class TransactionEffect : public Effect {
 public:
  absl::StatusOr<std::vector<Verdict>> Commit(Session& session, absl::Duration ttl,
                                              Batch batch) final;

 protected:
  struct Result {
    std::string resource_id;
    std::string answer;
  };
  using Results = std::vector<absl::StatusOr<Result>>;

  // Returns a result or a refusal for each mutation, and writes nothing for a refused one.
  virtual absl::StatusOr<Results> Apply(Session& session, Batch batch) = 0;
};

}  // namespace oncepay
