package dev.millrace.chaos.real.cluster;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What this user can do on this machine. Each "why" is empty if the thing can be done. */
public final class Host {
    /** Set by the launcher when it has put this process into network and mount namespaces of its own. */
    private static final String ISOLATED = "millrace.chaos.isolated";

    private static final long TRIAL_DISK_BYTES = 16 << 20;

    private final boolean ownsNetwork;

    private Host(boolean ownsNetwork) {
        this.ownsNetwork = ownsNetwork;
    }

    /** Call this once, before using the network: in a new namespace, even loopback is down. */
    public static Host prepare() {
        boolean ownsNetwork = Boolean.getBoolean(ISOLATED) && hasNoAddress();
        if (ownsNetwork) {
            Shell.run("ip", "link", "set", "lo", "up");
        }
        return new Host(ownsNetwork);
    }

    public Optional<String> whyNoNamespaces() {
        if (!ownsNetwork) {
            return Optional.of("it takes bin/millrace, run as root on Linux, with unshare and ip");
        }
        return missing("nft", "nsenter").or(() -> failureOf(NamespaceWiring::tryOut));
    }

    /** Tries a small disk in the folder, since root in a container may still be unable to mount. */
    public Optional<String> whyNoLoopDisks(Path folder) {
        if (!System.getProperty("os.name").equals("Linux")
                || !Shell.run("id", "-u").equals("0")) {
            return Optional.of("loop mounts take root on Linux");
        }
        return missing("mkfs.ext4", "mount", "findmnt", "losetup", "xfs_io", "fsfreeze", "fallocate", "setsid")
                .or(() -> failureOf(() -> {
                    Path trial = folder.resolve("trial");
                    try (Teardown teardown = new Teardown()) {
                        teardown.later(() -> Folders.delete(trial));
                        teardown.add(new LoopDisk(trial, TRIAL_DISK_BYTES)).erase();
                    }
                }));
    }

    private static Optional<String> missing(String... tools) {
        List<String> absent = Stream.of(tools).filter(tool -> !Shell.has(tool)).toList();
        return absent.isEmpty() ? Optional.empty() : Optional.of("install " + String.join(", ", absent));
    }

    private static Optional<String> failureOf(Runnable trial) {
        try {
            trial.run();
            return Optional.empty();
        } catch (IllegalStateException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** True only of a namespace that nobody has set up: the machine's own has at least loopback. */
    private static boolean hasNoAddress() {
        return Shell.run("ip", "-oneline", "address").isEmpty();
    }
}
