package dev.millrace.chaos.real.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Runs the system's tools. No shell reads the arguments. */
final class Shell {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    /** Where the system can, keeps the terminal's Ctrl-C from a child, and ends the child if its parent thread dies. */
    private static final List<String> TETHER =
            has("setsid") && has("setpriv") ? List.of("setsid", "setpriv", "--pdeathsig", "KILL") : List.of();

    private Shell() {}

    static boolean has(String tool) {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, tool)));
    }

    /** Returns what the command printed, and throws if it fails. */
    static String run(Object... command) {
        return feed("", command);
    }

    static String feed(String input, Object... command) {
        List<String> words = Arrays.stream(command).map(Object::toString).toList();
        try {
            Process process = tethered(words).redirectErrorStream(true).start();
            try (OutputStream in = process.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            CompletableFuture.delayedExecutor(TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                    .execute(process.toHandle()::destroyForcibly);
            String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("'" + String.join(" ", words) + "' failed: " + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a command that ends by copying its input, as {@code cat} does, and returns once it has got that far. */
    static Process startUntilEcho(ProcessBuilder command) {
        try {
            Process process = command.redirectErrorStream(true).start();
            process.getOutputStream().write('\n');
            process.getOutputStream().flush();
            int first = process.getInputStream().read();
            if (first != '\n') {
                process.getOutputStream().close();
                String rest = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
                throw new IllegalStateException(
                        command.command() + " failed: " + (first < 0 ? "" : (char) first + rest));
            }
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends the input of such a command, and throws unless it then ends well. */
    static void finish(Process process) {
        try {
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("process " + process.pid() + " failed: " + output);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static ProcessBuilder tethered(List<String> command) {
        List<String> words = new ArrayList<>(TETHER);
        words.addAll(command);
        return new ProcessBuilder(words);
    }
}
