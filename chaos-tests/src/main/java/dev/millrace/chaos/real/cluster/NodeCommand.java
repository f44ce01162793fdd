package dev.millrace.chaos.real.cluster;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** How a node is launched: as an operator would, with settings that say only where it is. */
final class NodeCommand {
    private NodeCommand() {}

    static ProcessBuilder of(int id, Wiring wiring, Volume volume, Path log) {
        Wiring.Ports ports = wiring.ports(id);
        String voters = ProcessCluster.NODE_IDS.stream()
                .map(voter -> voter + "@" + wiring.ports(voter).peerAdvertised())
                .collect(joining(","));
        List<String> command = new ArrayList<>(wiring.commandPrefix(id));
        command.addAll(millrace());
        command.addAll(List.of(
                "server",
                "--set=node.id=" + id,
                "--set=controller.quorum.voters=" + voters,
                "--set=listeners=PLAINTEXT://" + ports.kafka() + ",CONTROLLER://" + ports.peer(),
                "--set=grpc.listener=" + ports.grpc(),
                "--set=http.listener=" + ports.http(),
                "--set=log.dirs=" + volume.path()));
        ProcessBuilder builder = Shell.tethered(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(name -> name.startsWith("MILLRACE_") && !name.endsWith("JAVA_OPTS"));
        return builder;
    }

    /** The launcher that started this process or, without one, a small JVM on this class path. */
    private static List<String> millrace() {
        String launcher = System.getProperty("millrace.command");
        return launcher != null
                ? List.of("bash", launcher)
                : List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx512m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "dev.millrace.cli.Main");
    }
}
