// A client that closes itself and throws, shared by four threads.
//
//     cmake -S client/examples/cpp -B build/cpp && cmake --build build/cpp
//     build/cpp/example_ids_cpp [SERVERS]
#include <format>
#include <future>
#include <memory>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

#include <firn.h>

class Ids
{
  public:
    explicit Ids(const char *servers)
    {
        firn_options options = FIRN_OPTIONS_INIT;
        options.timeout_ms = 10000;
        const firn_status status = firn_open(std::out_ptr(client), servers, &options);
        check(status);
    }

    int64_t next() const
    {
        int64_t id = 0;
        check(firn_next(client.get(), &id));
        return id;
    }

    std::string next(const std::string &kind, const std::string &user) const
    {
        char text[FIRN_TEXT_SIZE];
        check(firn_next_text(client.get(), kind.c_str(), user.c_str(), text, sizeof text));
        return text;
    }

  private:
    static void check(firn_status status)
    {
        if (status != FIRN_OK) {
            throw std::runtime_error(firn_last_error());
        }
    }

    std::unique_ptr<firn_client, decltype(&firn_close)> client{nullptr, firn_close};
};

int main(int argc, char **argv)
{
    try {
        const Ids ids(argc > 1 ? argv[1] : nullptr);
        std::vector<std::future<std::string>> orders;
        for (const char *user : {"ada", "bo", "cy", "di"}) {
            orders.push_back(std::async(std::launch::async, [&ids, user] {
                return std::format("{} {}", ids.next(), ids.next("business", user));
            }));
        }
        for (auto &order : orders) {
            std::println("{}", order.get());
        }
    } catch (const std::exception &error) {
        std::println(stderr, "{}", error.what());
        return 1;
    }
}
