package dev.millrace.chaos;

import static java.util.stream.Collectors.joining;

import dev.millrace.chaos.real.FaultRun;
import dev.millrace.chaos.real.Plan;
import dev.millrace.chaos.real.cluster.Host;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.ProcessCluster.Layout;
import dev.millrace.chaos.real.cluster.ProcessCluster.Network;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.faults.Fault;
import dev.millrace.chaos.real.load.Payload;
import dev.millrace.chaos.report.Findings;
import dev.millrace.chaos.report.Report;
import dev.millrace.chaos.sim.SimulateCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace chaos}. */
@Command(
        name = "chaos",
        header = "Break a cluster on purpose, and check that nothing is lost.",
        description = {
            "Starts three nodes of its own, loads them through the SDK and Kafka's client, injects one fault after another, "
                    + "and checks all that the clients were told. By default it tries each fault once, which takes a few minutes. "
                    + "Power cuts and other disk faults take root on Linux.",
            "",
            "Exit codes: 0 passed, 1 anomaly, 2 bad options, 3 inconclusive."
        },
        subcommands = {RestartCommand.class, FailoverCommand.class, SimulateCommand.class},
        footerHeading = "%nExamples:%n",
        footer = {
            "  millrace chaos",
            "  millrace chaos --faults kill,partition --duration 5m",
            "  sudo millrace chaos --faults power-cut-all --rounds 10"
        })
public final class ChaosCommand implements Callable<Integer> {
    private static final Duration DURATION_MAX = Duration.ofDays(7);
    private static final int RATE_MAX = 1_000_000;
    private static final int FINDINGS_SHOWN = 3;

    /** A generous guess, for sizing disks. */
    private static final int SECONDS_PER_FAULT = 20;

    /** The journal, the reserves, a burst of bulk and the file system's own structures. */
    private static final long BASE_BYTES = 3L << 30;

    private static final int HEAP_BYTES_PER_RECORD = 48;

    @Mixin
    private final Workplace workplace = new Workplace();

    @Option(
            names = "--faults",
            paramLabel = "NAME",
            split = ",",
            completionCandidates = FaultNames.class,
            description =
                    "Any of ${COMPLETION-CANDIDATES}; or a family, such as kill or flip. Default: all that you can inject.")
    private List<String> faultNames = new ArrayList<>();

    @Option(
            names = "--rounds",
            paramLabel = "COUNT",
            description = "How often to inject each fault. Default: once, or as fits --duration.")
    private @Nullable Integer rounds;

    @Option(
            names = "--duration",
            paramLabel = "TIME",
            converter = TimeSpan.class,
            description = "Begin no fault after this, such as 90s or 30m.")
    private @Nullable Duration duration;

    @Option(
            names = "--rate",
            paramLabel = "RECORDS",
            description = "A second, of 1 KiB each. Default: ${DEFAULT-VALUE}.")
    private int rate = 2_000;

    @Option(
            names = "--seed",
            paramLabel = "NUMBER",
            description = "Picks the faults' order, victims and lengths. Default: random.")
    private long seed = ThreadLocalRandom.current().nextInt(1_000_000);

    @Option(
            names = "--deadline",
            paramLabel = "TIME",
            converter = TimeSpan.class,
            description = "For each step of a recovery. Default: 90s.")
    private Duration deadline = Duration.ofSeconds(90);

    @Option(names = "--proxy", description = "Make partitions with a TCP proxy, even where nftables could.")
    private boolean proxy;

    @Override
    public Integer call() throws Exception {
        workplace.require(rate >= 100 && rate <= RATE_MAX, "--rate must be from 100 to " + RATE_MAX);
        workplace.require(rounds == null || rounds > 0, "--rounds must be at least 1");
        workplace.require(duration == null || duration.compareTo(DURATION_MAX) <= 0, "--duration must be at most 168h");
        List<Fault> wanted = wantedFaults();
        Path folder = workplace.open();
        RunClock clock = new RunClock();
        return workplace.untilSignal(clock, () -> run(plan(wanted, folder), clock));
    }

    private List<Fault> wantedFaults() {
        faultNames.forEach(name -> workplace.require(!Fault.named(name).isEmpty(), "There is no fault '" + name + "'"));
        return faultNames.isEmpty()
                ? List.of(Fault.values())
                : faultNames.stream()
                        .flatMap(name -> Fault.named(name).stream())
                        .distinct()
                        .toList();
    }

    private Plan plan(List<Fault> wanted, Path folder) {
        Host host = Host.prepare();
        List<String> leftOut = new ArrayList<>();
        List<Fault> faults = new ArrayList<>(wanted);
        List<Fault> onDisks = wanted.stream().filter(Fault::needsLoopDisks).toList();
        Optional<String> whyNoDisks = onDisks.isEmpty() ? Optional.empty() : host.whyNoLoopDisks(folder);
        whyNoDisks.ifPresent(why -> {
            String names = onDisks.stream().map(Fault::toString).collect(joining(", "));
            workplace.require(faultNames.isEmpty(), "Cannot inject " + names + ": " + why);
            leftOut.add("Left out " + names + ": " + why + ".");
            faults.removeAll(onDisks);
        });

        Network network = Network.DIRECT;
        if (faults.stream().anyMatch(Fault::isPartition)) {
            Optional<String> whyNoNamespaces = proxy ? Optional.of("--proxy was given") : host.whyNoNamespaces();
            whyNoNamespaces.ifPresent(why -> leftOut.add("Partitions are by proxy, not by nftables: " + why + "."));
            network = whyNoNamespaces.isEmpty() ? Network.NAMESPACES : Network.PROXY;
        }

        int roundCount = rounds != null ? rounds : duration != null ? Integer.MAX_VALUE : 1;
        Duration length = duration != null ? duration : DURATION_MAX;
        long records = rate * Math.min(length.toSeconds(), (long) roundCount * faults.size() * SECONDS_PER_FAULT);
        long bytes = records * Payload.BYTES * 11 / 10;
        String cure = "lower --rate, or shorten the run";
        workplace.requireRoom(folder, ProcessCluster.NODE_IDS.size() * (bytes + BASE_BYTES / 2), cure);
        workplace.require(
                records * HEAP_BYTES_PER_RECORD < Runtime.getRuntime().maxMemory() / 2,
                "The history of this run would not fit in memory; " + cure);
        // Images are sparse, so there is no cost in room for a run that goes on much longer than expected.
        long diskBytes = faults.stream().anyMatch(Fault::needsLoopDisks) ? 2 * (bytes + BASE_BYTES) : 0;
        Layout layout = new Layout(folder.resolve("data"), folder, network, diskBytes);
        return new Plan(faults, roundCount, length, seed, rate, deadline, layout, leftOut);
    }

    private int run(Plan plan, RunClock clock) throws IOException {
        workplace.say(plan.describe() + ".");
        plan.leftOut().forEach(workplace::say);
        Report report = new FaultRun(plan, clock, workplace::say).run();
        Findings findings = report.findings();
        findings.kept().stream().limit(FINDINGS_SHOWN).forEach(finding -> {
            workplace.say("\nAnomaly: " + finding.title());
            finding.evidence().forEach(line -> workplace.say("  " + line));
        });
        workplace.say("\n" + report.counts());
        workplace.say(findings.verdict() + ": " + findings.summary() + ".");
        report.writeTo(plan.folder());
        workplace.say("Report: " + plan.folder().resolve(Report.PAGE));
        if (findings.count() > 0) {
            workplace.say("The nodes' data is kept, in " + plan.layout().dataFolder());
        }
        return findings.verdict().exitCode();
    }

    /** For the help. */
    static final class FaultNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Stream.of(Fault.values()).map(Fault::toString).iterator();
        }
    }
}
