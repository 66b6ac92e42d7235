#include "http/client.h"

#include <curl/curl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <thread>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "http/trust.h"

namespace oncepay {
namespace {

// Such a body is read only so that its connection can be used again.
constexpr size_t kMostDroppedBytes = size_t{64} << 10;

Ip IpOf(const curl_sockaddr& address) {
  Ip ip{};
  if (address.family == AF_INET6) {
    std::memcpy(ip.data(), &reinterpret_cast<const sockaddr_in6&>(address.addr).sin6_addr, 16);
  } else if (address.family == AF_INET) {
    ip[10] = ip[11] = 0xff;
    std::memcpy(&ip[12], &reinterpret_cast<const sockaddr_in&>(address.addr).sin_addr, 4);
  }
  return ip;
}

// One request, as libcurl makes it.
class CurlTransfer {
 public:
  explicit CurlTransfer(HttpRequest request) : request_(std::move(request)) {
    // Keeps libcurl from waiting for a 100.
    request_.headers.emplace_back("Expect:");
    for (const std::string& header : request_.headers)
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    CURL* curl = handle();
    curl_easy_setopt(curl, CURLOPT_URL, request_.url.c_str());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    if (request_.method == "POST" || request_.method == "PATCH")
      curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request_.body.c_str());
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    // Over HTTP/2, requests to one host would share a connection, and its stalls.
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
    // The least that libcurl takes. Each slow server would hold four times as much.
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 16L << 10);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "oncepay");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     std::max(1L, absl::ToInt64Milliseconds(request_.deadline - absl::Now())));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    Trust(curl, request_.ca_file);
    if (!request_.may_dial) return;
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, OpenIfAllowed);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, this);
  }

  CURL* handle() const { return handle_.get(); }

  absl::StatusOr<HttpResponse> Result(CURLcode code) {
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &retry_after);
    if (was_refused_ && !was_dialled_) return absl::PermissionDeniedError("it was not dialled");
    if (code != CURLE_OK && !(request_.may_dial && status >= 200))
      return absl::UnavailableError(curl_easy_strerror(code));
    curl_header* id = nullptr;
    curl_easy_header(handle(), "Request-Id", 0, CURLH_HEADER, -1, &id);
    return HttpResponse{static_cast<int>(status), std::move(body_), id != nullptr ? id->value : "",
                        absl::Seconds(retry_after)};
  }

 private:
  static size_t Receive(char* data, size_t /*one*/, size_t bytes, CurlTransfer* self) {
    const bool drops = self->request_.may_dial != nullptr;
    self->received_ += bytes;
    if (self->received_ > (drops ? kMostDroppedBytes : self->request_.most_bytes)) return 0;
    if (!drops) self->body_.append(data, bytes);
    return bytes;
  }

  static curl_socket_t OpenIfAllowed(CurlTransfer* self, curlsocktype /*purpose*/,
                                     curl_sockaddr* to) {
    const bool may_dial = self->request_.may_dial(IpOf(*to));
    (may_dial ? self->was_dialled_ : self->was_refused_) = true;
    return may_dial ? socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol)
                    : CURL_SOCKET_BAD;
  }

  HttpRequest request_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
  std::string body_;
  size_t received_ = 0;
  bool was_refused_ = false;
  bool was_dialled_ = false;
};

}  // namespace

class HttpClient::Loop {
 public:
  explicit Loop(int niceness) {
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, 512L);
    // Lookups that hang must neither use up the resolver nor hold up a shutdown.
    curl_multi_setopt(multi_.get(), CURLMOPT_RESOLVE_THREADS_MAX, 256L);
    curl_multi_setopt(multi_.get(), CURLMOPT_QUICK_EXIT, 1L);
    thread_ = std::jthread([this, niceness] {
      setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + niceness);
      while (RunTimers()) RunTransfers();
      for (auto& [handle, resume] : std::exchange(transfers_, {})) {
        curl_multi_remove_handle(multi_.get(), handle);
        resume(CURLE_ABORTED_BY_CALLBACK);
      }
    });
  }

  void At(absl::Time time, Callback<bool>::Resume resume) {
    absl::ReleasableMutexLock lock(mutex_);
    if (is_closed_) {
      lock.Release();
      return resume(false);
    }
    const auto added = timers_.emplace(time, std::move(resume));
    if (added == timers_.begin()) curl_multi_wakeup(multi_.get());
  }

  // Only on its thread.
  void Add(CURL* handle, Callback<CURLcode>::Resume resume) {
    curl_multi_add_handle(multi_.get(), handle);
    transfers_[handle] = std::move(resume);
  }

  void Close() {
    const absl::MutexLock lock(mutex_);
    is_closed_ = true;
    curl_multi_wakeup(multi_.get());
  }

 private:
  // False once it is closed.
  bool RunTimers() {
    std::vector<Callback<bool>::Resume> due;
    absl::ReleasableMutexLock lock(mutex_);
    const bool is_open = !is_closed_;
    const absl::Time now = is_open ? absl::Now() : absl::InfiniteFuture();
    for (; !timers_.empty() && timers_.begin()->first <= now; timers_.erase(timers_.begin()))
      due.push_back(std::move(timers_.begin()->second));
    lock.Release();
    for (auto& resume : due) resume(is_open);
    return is_open;
  }

  void RunTransfers() {
    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
      auto ended = transfers_.extract(message->easy_handle);
      const CURLcode code = message->data.result;
      curl_multi_remove_handle(multi_.get(), ended.key());
      ended.mapped()(code);
    }
    curl_multi_poll(multi_.get(), nullptr, 0, MillisecondsToWait(), nullptr);
  }

  int MillisecondsToWait() {
    const absl::MutexLock lock(mutex_);
    const absl::Duration wait =
        timers_.empty() ? absl::InfiniteDuration() : timers_.begin()->first - absl::Now();
    if (is_closed_ || wait <= absl::ZeroDuration()) return 0;
    return static_cast<int>(absl::ToInt64Milliseconds(std::min(wait, absl::Minutes(1))) + 1);
  }

  const std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), curl_multi_cleanup};
  absl::flat_hash_map<CURL*, Callback<CURLcode>::Resume> transfers_;
  absl::Mutex mutex_;
  std::multimap<absl::Time, Callback<bool>::Resume> timers_ ABSL_GUARDED_BY(mutex_);
  bool is_closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread thread_;
};

HttpClient::HttpClient(int niceness) : loop_(std::make_unique<Loop>(niceness)) {}

HttpClient::~HttpClient() { Close(); }

void HttpClient::Close() { loop_->Close(); }

Task<bool> HttpClient::Until(absl::Time time) {
  co_return co_await Callback<bool>([&](auto resume) { loop_->At(time, std::move(resume)); });
}

Task<absl::StatusOr<HttpResponse>> HttpClient::Send(HttpRequest request) {
  // From here on, it runs on the loop's thread.
  const bool is_open = co_await Until(absl::InfinitePast());
  if (!is_open) co_return absl::UnavailableError("it was abandoned");
  if (absl::Now() >= request.deadline)
    co_return absl::UnavailableError("no time was left for the request");
  CurlTransfer transfer(std::move(request));
  co_return transfer.Result(co_await Callback<CURLcode>(
      [&](auto resume) { loop_->Add(transfer.handle(), std::move(resume)); }));
}

absl::StatusOr<HttpResponse> Fetch(HttpRequest request) {
  return BlockOn(HttpClient().Send(std::move(request)));
}

}  // namespace oncepay
