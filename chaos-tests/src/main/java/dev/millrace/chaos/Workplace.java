package dev.millrace.chaos;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.FileAppender;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.RunClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** What the commands that run real processes share: an output folder, the terminal, and a safe Ctrl-C. */
final class Workplace {
    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // set by picocli
    private CommandSpec command;

    @Option(
            names = {"-o", "--out"},
            paramLabel = "FOLDER",
            description = "New or empty, for the results, the logs and the nodes' data. Default: data/chaos/<time>.")
    private @Nullable Path given;

    /** Makes the folder, and sends the clients' logs there. It must be empty, so that all in it is the run's to delete. */
    Path open() throws IOException {
        String now = LocalDateTime.now(ZoneOffset.UTC).format(DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss"));
        Path folder = Folders.create(given == null ? Path.of("data", "chaos", now) : given)
                .toRealPath();
        try (Stream<Path> entries = Files.list(folder)) {
            require(entries.findAny().isEmpty(), folder + " is not empty; name another with --out");
        }
        require(folder.toString().matches("[^,\\\\]*"), "--out cannot have a comma or a backslash in its path");
        logTo(folder.resolve("clients.log"));
        return folder;
    }

    void requireRoom(Path folder, long bytes, String cure) {
        long free = folder.toFile().getUsableSpace();
        require(
                free >= bytes,
                String.format(
                        Locale.ROOT,
                        "This takes about %.1f GB, and %s has %.1f GB free; %s",
                        bytes / 1e9,
                        folder,
                        free / 1e9,
                        cure));
    }

    /** Ends the command as misused unless this holds. */
    void require(boolean holds, String problem) {
        if (!holds) {
            throw new ParameterException(command.commandLine(), problem);
        }
    }

    void say(String line) {
        command.commandLine().getOut().println(line.stripTrailing());
    }

    /** Ctrl-C and SIGTERM cancel the clock, and the JVM then stays until the work has cleaned up after itself. */
    int untilSignal(RunClock clock, Callable<Integer> work) throws Exception {
        CountDownLatch finished = new CountDownLatch(1);
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> {
                            if (finished.getCount() > 0) {
                                say("\nStopping, and cleaning up");
                                clock.cancel();
                                Uninterruptibles.awaitUninterruptibly(finished);
                            }
                        },
                        "stop"));
        try {
            return work.call();
        } finally {
            finished.countDown();
        }
    }

    private static void logTo(Path file) {
        if (LoggerFactory.getILoggerFactory() instanceof LoggerContext context) {
            PatternLayoutEncoder encoder = new PatternLayoutEncoder();
            encoder.setContext(context);
            encoder.setPattern("%d{HH:mm:ss.SSS, UTC} %level %logger{0} %msg%n");
            encoder.start();
            FileAppender<ILoggingEvent> appender = new FileAppender<>();
            appender.setContext(context);
            appender.setFile(file.toString());
            appender.setEncoder(encoder);
            appender.start();
            Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
            root.detachAndStopAllAppenders();
            root.addAppender(appender);
            SLF4JBridgeHandler.removeHandlersForRootLogger(); // gRPC logs through java.util.logging
            SLF4JBridgeHandler.install();
        }
    }
}
