package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.metadata.settings.DefaultPorts;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Does once, on a throw-away node, what the commands do, so that {@code bin/millrace} can save the classes that they
 * load as a class-data-sharing archive.
 */
final class Rehearsal {
    private static final Duration READY_WITHIN = Duration.ofSeconds(30);
    /** Packages that only a Kafka client or a second node would load. */
    private static final Pattern UNREHEARSED = Pattern.compile(
            "(dev/millrace/(?!runtime/sim/)[\\w/$]+"
                    + "|org/apache/kafka/common/(protocol/[\\w/$]+|(message|requests)/(ApiVersions|Metadata|Produce|Fetch|CreateTopics|InitProducerId|ListOffsets|Request|Response)[\\w$]*))\\.class");

    private Rehearsal() {}

    public static void main(String[] arguments) throws IOException {
        Map<String, String> small =
                Map.of("log.journal.bytes", Integer.toString(8 << 20), "log.cache.bytes", Integer.toString(8 << 20));
        try (ScratchFolder folder = ScratchFolder.create();
                LocalCluster node = LocalCluster.onFreePorts(1, folder.path(), small)) {
            node.start(node.ids(), cause -> {});
            node.awaitReady(READY_WITHIN);
            Map<String, String> environment = Map.of("MILLRACE_SERVER", node.addresses(DefaultPorts.GRPC));
            for (String command : List.of(
                    "server --help",
                    "topic create t",
                    "produce t",
                    "consume t",
                    "consume t -g g",
                    "group describe g",
                    "group list",
                    "group seek g --ago 1h",
                    "topic describe t",
                    "topic list")) {
                InputStream in =
                        new ByteArrayInputStream("a line\n".repeat(1000).getBytes(UTF_8));
                Main.run(
                        new Terminal(in, OutputStream.nullOutputStream(), System.err, environment),
                        command.split(" ", -1));
            }
        }
        for (String jar : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            loadUnrehearsed(jar);
        }
    }

    private static void loadUnrehearsed(String path) throws IOException {
        try (JarFile jar = new JarFile(path)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                Matcher name = UNREHEARSED.matcher(entry.getName());
                if (name.matches()) {
                    Class.forName(Rehearsal.class.getModule(), name.group(1).replace('/', '.'));
                }
            }
        }
    }
}
