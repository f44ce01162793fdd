package dev.millrace.chaos;

import dev.millrace.chaos.real.RestartRun;
import dev.millrace.chaos.real.cluster.Host;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.report.Episode;
import dev.millrace.chaos.report.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace chaos restart}. */
@Command(
        name = "restart",
        header = "Time a killed node's return, with much data stored.",
        description =
                "Fills three nodes of its own, kills one, and times from its launch until it is ready, and a produce and a "
                        + "fetch work through it, also on a partition that it alone holds. The data is deleted at the end.")
final class RestartCommand implements Callable<Integer> {
    private static final double GIGABYTES_MAX = 1_000;
    private static final long SPARE_BYTES = 500_000_000;

    @Mixin
    private final Workplace workplace = new Workplace();

    @Option(names = "--gigabytes", paramLabel = "SIZE", description = "Stored on each node. Default: 10.")
    private double gigabytes = 10;

    @Option(
            names = "--limit",
            paramLabel = "TIME",
            converter = TimeSpan.class,
            description = "Fail if it takes longer. Default: 5s.")
    private Duration limit = Duration.ofSeconds(5);

    @Override
    public Integer call() throws Exception {
        workplace.require(gigabytes > 0 && gigabytes <= GIGABYTES_MAX, "--gigabytes must be above 0, and at most 1000");
        long bytes = (long) (gigabytes * 1e9);
        Path folder = workplace.open();
        workplace.requireRoom(folder, ProcessCluster.NODE_IDS.size() * (bytes + SPARE_BYTES), "lower --gigabytes");
        Host.prepare();
        workplace.say("Storing " + gigabytes + " GB on each of three nodes, in " + folder);
        RunClock clock = new RunClock();
        return workplace.untilSignal(clock, () -> {
            try {
                return judge(new RestartRun(folder, clock, workplace::say).run(bytes))
                        .exitCode();
            } catch (CancellationException e) {
                return Verdict.INTERRUPTED.exitCode();
            }
        });
    }

    private Verdict judge(RestartRun.Times times) {
        Verdict verdict = times.servingMs() <= limit.toMillis() ? Verdict.PASSED : Verdict.FAILED;
        workplace.say("From launch: ready after " + Episode.seconds(times.readyMs()) + ", serving after "
                + Episode.seconds(times.servingMs()) + ", in every ISR after " + Episode.seconds(times.inSyncMs())
                + ".");
        workplace.say(verdict + ": the limit for serving again is " + limit.toSeconds() + " s.");
        return verdict;
    }
}
