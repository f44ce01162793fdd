package dev.millrace.chaos.real.faults;

import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.Wiring.Link;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Silence between nodes. Clients still reach them all, so a deposed leader goes on being asked. */
final class Partitions {
    private Partitions() {}

    static void full(Scene scene) {
        int victim = victim(scene);
        scene.say("node " + victim + " is cut off");
        silence(scene, others(victim).stream().flatMap(other -> bothWays(victim, other)));
    }

    static void oneWay(Scene scene) {
        int victim = victim(scene);
        boolean outward = scene.random().nextBoolean();
        scene.say("node " + victim + (outward ? " cannot call out" : " cannot be called"));
        silence(
                scene,
                others(victim).stream().map(other -> outward ? new Link(victim, other) : new Link(other, victim)));
    }

    static void partial(Scene scene) {
        int victim = victim(scene);
        int other = scene.pick(others(victim));
        scene.say("between nodes " + victim + " and " + other);
        silence(scene, bothWays(victim, other));
    }

    /** The controller, more often than not. */
    private static int victim(Scene scene) {
        Node victim = scene.random().nextBoolean() ? scene.controller() : scene.anyNode();
        return victim.id();
    }

    private static List<Integer> others(int id) {
        return ProcessCluster.NODE_IDS.stream().filter(other -> other != id).toList();
    }

    private static Stream<Link> bothWays(int one, int other) {
        return Stream.of(new Link(one, other), new Link(other, one));
    }

    private static void silence(Scene scene, Stream<Link> links) {
        scene.cluster().wiring().silence(links.collect(Collectors.toSet()));
        scene.hold();
        scene.cluster().wiring().silence(Set.of());
    }
}
