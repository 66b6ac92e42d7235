// A request, an answer or a webhook that is on its way can arrive at any later time. One that never
// does is lost, and that is also all that a crash leaves behind: the job runner sends an operation
// again until its answer has been committed. Any webhook can come again for ever.

#include "orderings/search.h"

#include <bit>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "domain/route.h"
#include "orderings/ledger.h"
#include "orderings/processor.h"

namespace oncepay::test {
namespace {

struct Message {
  enum class Kind : uint8_t { kRequest, kAnswer, kWebhook, kRepeat };
  Kind kind;
  int attempt;
  // Of a request or an answer.
  Operation operation;
  bool knows_reference = false;
  // Of all but a request.
  int word = -1;
  bool is_approval = false;
  bool asks_payer = false;
};

struct World {
  auto Tied() const {
    return std::tie(ledger, money, our_captures, has_asked_capture, focus, messages);
  }
  bool operator==(const World& other) const { return Tied() == other.Tied(); }
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const World& world) {
    return Hash::combine(std::move(hash), world.Tied());
  }

  void Add(uint16_t message) {
    if (auto* at = std::ranges::lower_bound(messages, message);
        at == messages.end() || *at != message)
      messages.insert(at, message);
  }
  void Remove(uint16_t message) { messages.erase(std::ranges::find(messages, message)); }

  int ledger = 0;
  std::array<Money, 3> money{};
  // A bit for each attempt.
  uint8_t our_captures = 0;

  bool has_asked_capture = false;
  // The only attempt that is followed from here, or -1. What a processor does concerns nothing else
  // until it is heard of, so while the payment is undecided, its word comes next.
  int8_t focus = -1;
  absl::InlinedVector<uint16_t, 8> messages;
};

class Search {
 public:
  explicit Search(const Scenario& scenario)
      : scenario_(scenario), ledgers_(Readable(scenario), scenario.is_manual, scenario.is_page) {
    for (const bool is_readable : Readable(scenario)) {
      const int index = static_cast<int>(processors_.size());
      processors_.push_back({is_readable, scenario.hides_our_ids,
                             AttemptId(ledgers_[0].records.payment, index),
                             absl::StrCat("psp", index), scenario.is_page,
                             scenario.is_page && is_readable && index == 0 && !scenario.is_manual});
    }
  }

  size_t Run() {
    for (Reach({}); !open_.empty();) {
      const World world = std::move(open_.back());
      open_.pop_back();
      Visit(world);
    }
    return seen_.size();
  }

 private:
  struct Choice {
    Money money;
    bool is_our_capture;
    std::vector<uint16_t> messages;
  };

  static std::vector<bool> Readable(const Scenario& scenario) {
    std::vector<bool> readable;
    for (const char letter : scenario.processors) readable.push_back(letter == 'R');
    return readable;
  }

  void Reach(World world) {
    // Only one page is shown, so there are few enough orders to cross them all.
    if (scenario_.is_page) world.focus = -1;
    if (seen_.insert(world).second) open_.push_back(world);
  }

  void Visit(const World& world) {
    const Ledger& ledger = ledgers_[world.ledger];
    const pb::Payment& payment = ledger.records.payment;
    const bool has_failed = ledger.status() == pb::PAYMENT_STATUS_FAILED ||
                            ledger.status() == pb::PAYMENT_STATUS_CANCELED;
    Require(std::popcount(world.our_captures) <= 1, "at most one attempt is captured");
    Require(!has_failed || world.our_captures == 0,
            "a payment that has failed or is canceled has no capture");
    if ((IsUndecided(payment) || MayMovePage(payment)) && world.focus < 0) {
      Step(world, Ledgers::kSilence);
      Step(world, Ledgers::kTimeOut);
    } else if (world.focus < 0 && !scenario_.is_page) {
      return Split(world, payment.attempts_size());
    }
    const bool follows_payment =
        world.focus < 0 || payment.attempts(world.focus).status() == pb::ATTEMPT_STATUS_CHOSEN;
    if (follows_payment) MoveCaller(world);
    // Whether all has happened that is sure to.
    bool is_at_rest = !IsUndecided(payment);
    for (int attempt = 0; attempt < payment.attempts_size(); ++attempt) {
      if (!Moves(world, attempt)) continue;
      const Money money = world.money.at(attempt);

      for (const Choice& choice :
           ChoicesOf(attempt, IsPageUnknown(world, attempt) ? Money::kNone : money, std::nullopt))
        Reach(After(world, attempt, choice));
      if (money == Money::kAwaitsPayer && payment.has_next_action()) is_at_rest = false;
      if ((world.focus < 0 || !IsUndecided(payment)) && Send(world, attempt)) is_at_rest = false;
    }
    for (const uint16_t message : world.messages) {
      if (Moves(world, messages_[message].attempt) && Deliver(world, message)) is_at_rest = false;
    }
    if (is_at_rest) CheckAtRest(world, follows_payment);
  }

  // Once its id is stored it can be paid, since a failover may have taken back only its showing.
  bool IsPageUnknown(const World& world, int attempt) const {
    const pb::Payment& payment = ledgers_[world.ledger].records.payment;
    return scenario_.is_page && payment.page_reference() != PageOf(AttemptId(payment, attempt));
  }

  bool Moves(const World& world, int attempt) const {
    if (world.focus >= 0) return attempt == world.focus;
    return !scenario_.defers_ended ||
           ledgers_[world.ledger].records.payment.attempts(attempt).status() ==
               pb::ATTEMPT_STATUS_OPEN;
  }

  void CheckAtRest(const World& world, bool follows_payment) const {
    const pb::Payment& payment = ledgers_[world.ledger].records.payment;
    Require(!follows_payment || !HasOperation(payment), "a payment does not stay processing");
    for (int attempt = 0; attempt < payment.attempts_size(); ++attempt) {
      if (world.focus >= 0 && attempt != world.focus) continue;
      const Money money = world.money.at(attempt);
      if (payment.attempts(attempt).status() != pb::ATTEMPT_STATUS_CHOSEN) {
        Require(money != Money::kHeld, "every other hold is released in the end");
        Require(money != Money::kCaptured,
                "money that another attempt has taken is refunded in the end");
      } else if (payment.status() == pb::PAYMENT_STATUS_SUCCEEDED) {
        Require(money == Money::kCaptured, "a payment that has succeeded has its money");
      }
    }
  }

  // Ledgers checks that the attempts no longer touch each other, so their orders need not be
  // crossed.
  void Split(const World& world, int attempts) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      World one{.ledger = ledgers_.LikeFor(world.ledger, attempt),
                .our_captures = world.our_captures,
                .focus = static_cast<int8_t>(attempt)};
      one.money.at(attempt) = world.money.at(attempt);
      for (const uint16_t message : world.messages) {
        if (messages_[message].attempt == attempt) one.Add(message);
      }
      Reach(one);
    }
  }

  void Step(World world, int step) {
    world.ledger = ledgers_.Take(world.ledger, step).ledger;
    Reach(world);
  }

  void MoveCaller(World world) {
    const bool is_held = ledgers_[world.ledger].status() == pb::PAYMENT_STATUS_AUTHORIZED;
    // Each of the two once, since a refusal leaves the hold as it was.
    if (!is_held || ledgers_[world.ledger].operations_made.at(
                        CurrentIndex(ledgers_[world.ledger].records.payment)) < 3)
      Step(world, Ledgers::kCancel);
    if (is_held && !std::exchange(world.has_asked_capture, true)) Step(world, Ledgers::kCapture);
  }

  bool IsOwed(const World& world, const Message& message) const {
    const std::optional<Operation> open = ledgers_[world.ledger].OperationOf(message.attempt);
    return open && !open->is_accepted && open->id == message.operation.id;
  }

  // Returns whether it has sent anything.
  bool Send(World world, int attempt) {
    const std::optional<Operation> open = ledgers_[world.ledger].OperationOf(attempt);
    if (!open || open->is_accepted || open->tries > 0) return false;
    const bool knows_reference =
        !ledgers_[world.ledger].records.payment.attempts(attempt).processor_reference().empty();
    world.Add(NumberOf({Message::Kind::kRequest, attempt, *open, knows_reference}, {}));
    Step(world, Ledgers::kLease + attempt);
    return true;
  }

  // Returns whether it is sure to arrive, and would then change anything.
  bool Deliver(World world, uint16_t number) {
    const Message message = messages_[number];
    if (message.kind == Message::Kind::kRequest) {
      world.Remove(number);
      for (const Choice& choice :
           ChoicesOf(message.attempt, world.money.at(message.attempt), number))
        Reach(After(world, message.attempt, choice));
      return IsOwed(world, message);
    }
    // A page's URL is stored with its id.
    if (message.asks_payer && IsPageUnknown(world, message.attempt)) return false;
    if (scenario_.captures_before_commit && message.is_approval &&
        world.money.at(message.attempt) == Money::kHeld &&
        IsUndecided(ledgers_[world.ledger].records.payment))
      Reach(After(world, message.attempt, {Money::kCaptured, /*is_our_capture=*/true}));
    const bool is_sure = message.kind == Message::Kind::kWebhook ||
                         (message.kind == Message::Kind::kAnswer && IsOwed(world, message));
    const auto [ledger, is_early] = ledgers_.Take(world.ledger, message.word);
    if (is_early) return false;
    const int before = std::exchange(world.ledger, ledger);
    const bool was_undecided = IsUndecided(ledgers_[before].records.payment);
    if (was_undecided) world.focus = -1;
    if (message.kind != Message::Kind::kRepeat) world.Remove(number);
    // Its repeat has the next number.
    if (message.kind == Message::Kind::kWebhook) world.Add(number + 1);
    Reach(world);
    // The same, when the time-out has passed and nothing has noticed yet.
    if (was_undecided) world.ledger = ledgers_.Take(before, message.word, /*is_late=*/true).ledger;
    Reach(world);
    return is_sure;
  }

  static World After(World world, int attempt, const Choice& choice) {
    world.focus = static_cast<int8_t>(attempt);
    world.money.at(attempt) = choice.money;
    if (choice.is_our_capture) world.our_captures |= 1 << attempt;
    for (const uint16_t message : choice.messages) world.Add(message);
    return world;
  }

  // What the processor can do, with that request or unasked.
  std::vector<Choice> ChoicesOf(int attempt, Money money, std::optional<uint16_t> request) {
    const std::tuple key(attempt, money, request);
    if (const auto known = choices_.find(key); known != choices_.end()) return known->second;
    const Message asked = request ? messages_[*request] : Message();
    const ModelProcessor& processor = processors_[attempt];
    std::vector<Choice> choices;
    for (const Effect& effect :
         request ? processor.Execute(money, asked.operation, asked.knows_reference)
                 : processor.Unasked(money)) {
      Choice& choice = choices.emplace_back(effect.money, effect.is_our_capture);
      if (effect.answer)
        choice.messages.push_back(
            NumberOf({Message::Kind::kAnswer, attempt, asked.operation}, *effect.answer));
      if (effect.webhook)
        choice.messages.push_back(NumberOf({Message::Kind::kWebhook, attempt}, *effect.webhook));
    }
    return choices_[key] = choices;
  }

  uint16_t NumberOf(Message message, const Observation& word) {
    std::string key = absl::StrCat(message.kind, message.attempt, message.operation.id,
                                   NameOf(message.operation.kind),
                                   message.knows_reference ? "+" : "-", word.operation_id);
    if (word.payment) absl::StrAppend(&key, word.payment->state, word.payment->failure_code);
    for (const SeenRefund& refund : word.refunds)
      absl::StrAppend(&key, refund.outcome.state, refund.outcome.processor_reference);
    const auto [entry, is_new] = message_numbers_.try_emplace(key, messages_.size());
    if (!is_new) return entry->second;
    message.word = ledgers_.AddWord(word);
    message.is_approval = word.payment && word.payment->state == Outcome::State::kAuthorized;
    message.asks_payer = word.payment && word.payment->state == Outcome::State::kNeedsPayer;
    messages_.push_back(message);
    if (std::exchange(message.kind, Message::Kind::kRepeat) == Message::Kind::kWebhook)
      messages_.push_back(message);
    return entry->second;
  }

  const Scenario& scenario_;
  Ledgers ledgers_;
  std::vector<ModelProcessor> processors_;
  std::vector<Message> messages_;
  absl::flat_hash_map<std::string, uint16_t> message_numbers_;
  absl::flat_hash_map<std::tuple<int, Money, std::optional<uint16_t>>, std::vector<Choice>>
      choices_;
  absl::flat_hash_set<World> seen_;
  std::vector<World> open_;
};

}  // namespace

size_t Explore(const Scenario& scenario) { return Search(scenario).Run(); }

}  // namespace oncepay::test
