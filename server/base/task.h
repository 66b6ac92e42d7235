#pragma once

// Coroutines, for work that waits for the network and must hold no thread meanwhile.

#include <coroutine>
#include <exception>
#include <future>
#include <optional>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "absl/status/status_macros.h"

namespace oncepay {

// It starts when it is awaited. References among its arguments must outlive it.
template <typename T>
class [[nodiscard]] Task {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming): the language chooses the name.
  struct promise_type {
    struct ResumeWaiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> ended) noexcept {
        return ended.promise().waiter;
      }
    };
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    ResumeWaiter final_suspend() noexcept { return {}; }
    void return_value(T value) { result.emplace(std::move(value)); }
    void unhandled_exception() { std::terminate(); }

    std::optional<T> result;
    std::coroutine_handle<> waiter;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() const { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter) {
    handle_.promise().waiter = waiter;
    return handle_;
  }
  T await_resume() { return *std::move(handle_.promise().result); }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// Awaiting it calls `start(resume)`. The coroutine goes on in whichever thread calls `resume`.
template <typename T>
class Callback {
 public:
  using Resume = absl::AnyInvocable<void(T)>;

  explicit Callback(absl::AnyInvocable<void(Resume)> start) : start_(std::move(start)) {}

  bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> waiter) {
    std::exchange(start_, nullptr)([this, waiter](T value) {
      result_.emplace(std::move(value));
      waiter.resume();
    });
  }
  T await_resume() { return *std::move(result_); }

 private:
  absl::AnyInvocable<void(Resume)> start_;
  std::optional<T> result_;
};

struct Spawned {
  // NOLINTNEXTLINE(readability-identifier-naming): the language chooses the name.
  struct promise_type {
    Spawned get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

// Starts `task`, and gives its result to `done`.
template <typename T, typename Done>
Spawned Spawn(Task<T> task, Done done) {
  done(co_await task);
}

template <typename T>
T BlockOn(Task<T> task) {
  std::promise<T> promise;
  std::future<T> result = promise.get_future();
  Spawn(std::move(task),
        [promise = std::move(promise)](T value) mutable { promise.set_value(std::move(value)); });
  return result.get();
}

// As Abseil's two, for a coroutine.
// NOLINTBEGIN(bugprone-macro-parentheses): a name that is declared takes none.
#define CO_RETURN_IF_ERROR(expression) \
  if (absl::Status co_status = (expression); !co_status.ok()) co_return co_status
#define CO_ASSIGN_OR_RETURN(name, expression)        \
  auto name##_or = (expression);                     \
  if (!name##_or.ok()) co_return name##_or.status(); \
  auto& name = *name##_or

// NOLINTEND(bugprone-macro-parentheses)

}  // namespace oncepay
