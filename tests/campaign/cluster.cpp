#include "tests/campaign/cluster.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <pwd.h>
#include <spdlog/fmt/fmt.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "support/files.hpp"
#include "tests/support/waiting.hpp"

namespace launchfit::test {
namespace {

constexpr const char* slurm_settings = R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={root}/munge.socket
StateSaveLocation={root}/state
SlurmdSpoolDir={root}/spool
SlurmctldPidFile={root}/slurmctld.pid
SlurmdPidFile={root}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
MaxArraySize=5
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:1
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=closed Nodes=localhost State=DOWN Hidden=YES
)";

int free_port(const detail::Descriptor& socket) {
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t length = sizeof(address);
  auto* const general = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), general, length) != 0 ||
      ::getsockname(socket.get(), general, &length) != 0)
    throw std::runtime_error("cannot find a free port");
  return ntohs(address.sin_port);
}

void forget_other_clusters() {
  std::vector<std::string> names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    for (const char* prefix : {"SLURM", "SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_", "SQUEUE_"}) {
      if (text.starts_with(prefix)) names.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : names) ::unsetenv(name.c_str());
}

}  // namespace

bool Cluster::is_installed() {
  return std::ranges::all_of(
      std::array{"/usr/sbin/munged", "/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/bin/sbatch"},
      [](const char* program) { return fs::exists(program); });
}

void Cluster::write_settings() {
  const detail::Descriptor first{::socket(AF_INET, SOCK_STREAM, 0)};
  const detail::Descriptor second{::socket(AF_INET, SOCK_STREAM, 0)};
  folder_.write("slurm.conf", fmt::format(slurm_settings, fmt::arg("root", folder_.path().string()),
                                          fmt::arg("user", ::getpwuid(::geteuid())->pw_name),
                                          fmt::arg("controller_port", free_port(first)),
                                          fmt::arg("node_port", free_port(second))));
  folder_.write("gres.conf", "Name=gpu File=/dev/null\n");
  std::string key(128, '\0');
  std::random_device random;
  std::ranges::generate(key, [&] { return static_cast<char>(random()); });
  fs::permissions(folder_.write("munge.key", key), fs::perms::owner_read);
  for (const char* name : {"state", "spool"}) fs::create_directory(folder_ / name);
}

Cluster::Cluster() {
  forget_other_clusters();
  write_settings();
  const auto at = [&](const char* option, const char* name) {
    return option + (folder_ / name).string();
  };
  start({"/usr/sbin/munged", "--foreground", "--force", at("--socket=", "munge.socket"),
         at("--key-file=", "munge.key"), at("--pid-file=", "munged.pid"),
         at("--seed-file=", "munged.seed")});
  eventually([&] { return fs::exists(folder_ / "munge.socket"); });
  start({"/usr/sbin/slurmctld", "-D"});
  start({"/usr/sbin/slurmd", "-D", "-N", "localhost"});
  const auto is_idle = [&] {
    return run_program(folder_, {"sinfo", "--noheader", "--partition=main", "--format=%t"},
                       variables())
               .out == "idle\n";
  };
  if (!eventually(is_idle, std::chrono::milliseconds{50}))
    throw std::runtime_error("Slurm did not start:\n" + contents(folder_ / "daemons.log"));
}

Cluster::~Cluster() {
  run_program(folder_, {"scancel", "--quiet", "--partition=main"}, variables());
  eventually([&] {
    return run_program(folder_, {"squeue", "--noheader", "--partition=main"}, variables())
        .out.empty();
  });
  for (; !daemons_.empty(); daemons_.pop_back()) {
    ::kill(daemons_.back(), SIGKILL);
    wait_for(daemons_.back());
  }
}

void Cluster::start(const std::vector<std::string>& command) {
  daemons_.push_back(start_child([&] {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::alarm(0);
    ::setenv("SLURM_CONF", (folder_ / "slurm.conf").c_str(), 1);
    const int log = ::open((folder_ / "daemons.log").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (log < 0) ::_exit(1);
    ::dup2(log, STDOUT_FILENO);
    ::dup2(log, STDERR_FILENO);
    std::vector<std::string> words = command;
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    ::execv(arguments[0], arguments.data());
  }));
}

std::vector<std::string> Cluster::variables() const {
  return {"SLURM_CONF=" + (folder_ / "slurm.conf").string(), "PATH=/usr/bin:/bin"};
}

std::string Cluster::ask(const std::vector<std::string>& command) const {
  const Outcome outcome = run_program(folder_, command, variables());
  if (outcome.status != 0) throw std::runtime_error(command.front() + ": " + outcome.err);
  return outcome.out;
}

}  // namespace launchfit::test
