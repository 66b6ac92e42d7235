#include "webhooks/courier.h"

#include <curl/curl.h>
#include <netinet/in.h>

#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "http/trust.h"

namespace oncepay {
namespace {

// An answer is read only so that its connection can be used again.
constexpr size_t kMostAnswerBytes = 64 << 10;

struct Transfer {
  const std::vector<IpRange>& allowed;
  bool is_https;
  absl::AnyInvocable<void(const Receipt&)> then;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle{curl_easy_init(), curl_easy_cleanup};
  size_t answer_bytes = 0;
  bool was_refused = false;
  bool was_dialled = false;
};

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

// It is the address that counts, since a name can resolve to another at any time.
curl_socket_t OpenIfAllowed(Transfer* transfer, curlsocktype /*purpose*/, curl_sockaddr* address) {
  const bool may_dial = MayDial(IpOf(*address), transfer->is_https, transfer->allowed);
  (may_dial ? transfer->was_dialled : transfer->was_refused) = true;
  return may_dial ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
                  : CURL_SOCKET_BAD;
}

size_t Discard(char* /*data*/, size_t /*one*/, size_t bytes, Transfer* transfer) {
  return (transfer->answer_bytes += bytes) > kMostAnswerBytes ? 0 : bytes;
}

Receipt ReceiptOf(const Transfer& transfer, CURLcode result) {
  long status = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(transfer.handle.get(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(transfer.handle.get(), CURLINFO_RETRY_AFTER, &retry_after);
  if (status / 100 == 2) return {static_cast<int>(status)};
  if (status >= 300) {
    return {static_cast<int>(status),
            absl::StrCat("The receiver answered ", status,
                         status < 400 ? ", and redirects are not followed." : "."),
            absl::Seconds(retry_after)};
  }
  if (transfer.was_refused && !transfer.was_dialled)
    return {.error =
                "Not dialled: the URL must be HTTPS on a public address, unless --webhook-allow "
                "has its range."};
  return {.error = absl::StrCat("No answer: ", curl_easy_strerror(result), ".")};
}

}  // namespace

struct Courier::State {
  const WebhookOptions options;
  const std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{curl_multi_init(), curl_multi_cleanup};
  absl::flat_hash_map<CURL*, std::unique_ptr<Transfer>> transfers;
};

Courier::Courier(const WebhookOptions& options) : state_(new State{options}) {
  CURLM* multi = state_->multi.get();
  curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 512L);
  // Lookups that hang must neither use up the resolver nor hold up a shutdown.
  curl_multi_setopt(multi, CURLMOPT_RESOLVE_THREADS_MAX, 256L);
  curl_multi_setopt(multi, CURLMOPT_QUICK_EXIT, 1L);
}

Courier::~Courier() = default;

void Courier::Start(const Parcel& parcel, absl::AnyInvocable<void(const Receipt&)> then) {
  std::unique_ptr<Transfer> transfer(new Transfer{
      state_->options.allowed, absl::StartsWithIgnoreCase(parcel.url, "https:"), std::move(then)});
  // The second keeps libcurl from waiting for a 100.
  for (const char* header : {"Content-Type: application/json", "Expect:"})
    transfer->headers.reset(curl_slist_append(transfer->headers.release(), header));
  for (const std::string& header : parcel.headers)
    transfer->headers.reset(curl_slist_append(transfer->headers.release(), header.c_str()));
  CURL* curl = transfer->handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, parcel.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, OpenIfAllowed);
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, transfer.get());
  // Over HTTP/2, endpoints on one host would share a connection, and its stalls.
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  Trust(curl, state_->options.ca_file);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers.get());
  curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, parcel.body.c_str());
  // The least that libcurl takes. Each slow receiver would hold four times as much.
  curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 16L << 10);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "oncepay");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, 15L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Discard);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer.get());
  curl_multi_add_handle(state_->multi.get(), curl);
  state_->transfers[curl] = std::move(transfer);
}

void Courier::Work(absl::Duration most) {
  CURLM* multi = state_->multi.get();
  int count = 0;
  curl_multi_poll(multi, nullptr, 0, static_cast<int>(absl::ToInt64Milliseconds(most)), nullptr);
  curl_multi_perform(multi, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
    const std::unique_ptr<Transfer> transfer =
        std::move(state_->transfers.extract(message->easy_handle).mapped());
    const Receipt receipt = ReceiptOf(*transfer, message->data.result);
    curl_multi_remove_handle(multi, transfer->handle.get());
    transfer->then(receipt);
  }
}

void Courier::Wake() { curl_multi_wakeup(state_->multi.get()); }

size_t Courier::in_flight() const { return state_->transfers.size(); }

}  // namespace oncepay
