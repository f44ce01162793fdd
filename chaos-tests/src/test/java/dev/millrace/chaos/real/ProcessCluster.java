package dev.millrace.chaos.real;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three nodes, each a process of its own on free loopback ports, with default settings. */
final class ProcessCluster implements AutoCloseable {
    private static final int SIZE = 3;

    private final Path folder;
    private final List<String> kafka = new ArrayList<>();
    private final List<Process> processes = new ArrayList<>();

    ProcessCluster(Path folder) throws IOException {
        this.folder = folder;
        Iterator<String> addresses = freeAddresses(4 * SIZE).iterator();
        List<String> peers = Stream.generate(addresses::next).limit(SIZE).toList();
        String voters = IntStream.range(0, SIZE)
                .mapToObj(id -> id + "@" + peers.get(id))
                .collect(Collectors.joining(","));
        for (int id = 0; id < SIZE; id++) {
            kafka.add(addresses.next());
            Files.write(
                    config(id),
                    List.of(
                            "node.id=" + id,
                            "controller.quorum.voters=" + voters,
                            "listeners=PLAINTEXT://" + kafka.get(id) + ",CONTROLLER://" + peers.get(id),
                            "grpc.listener=" + addresses.next(),
                            "http.listener=" + addresses.next(),
                            "log.dirs=" + folder.resolve("data-" + id)));
        }
    }

    String kafkaBootstrap() {
        return String.join(",", kafka);
    }

    /** Returns at once. What the nodes log goes to files in the folder. */
    void start() throws IOException {
        for (int id = 0; id < SIZE; id++) {
            processes.add(new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-Xmx512m",
                            "-cp",
                            System.getProperty("java.class.path"),
                            "dev.millrace.cli.Main",
                            "server",
                            "--config",
                            config(id).toString())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            folder.resolve(id + ".log").toFile()))
                    .start());
        }
    }

    /** {@code kill -9}, for all of them at once. */
    void kill() {
        processes.forEach(Process::destroyForcibly);
        processes.forEach(process -> process.onExit().join());
        processes.clear();
    }

    @Override
    public void close() {
        kill();
    }

    private Path config(int id) {
        return folder.resolve(id + ".properties");
    }

    private static List<String> freeAddresses(int count) throws IOException {
        List<ServerSocket> sockets = new ArrayList<>();
        try {
            while (sockets.size() < count) {
                sockets.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
            }
            return sockets.stream()
                    .map(socket -> "127.0.0.1:" + socket.getLocalPort())
                    .toList();
        } finally {
            for (ServerSocket socket : sockets) {
                socket.close();
            }
        }
    }
}
