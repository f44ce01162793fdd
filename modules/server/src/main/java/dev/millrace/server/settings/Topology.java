package dev.millrace.server.settings;

import static dev.millrace.metadata.settings.Settings.ADVERTISED_LISTENERS;
import static dev.millrace.metadata.settings.Settings.CONTROLLER_LISTENER_NAMES;
import static dev.millrace.metadata.settings.Settings.GRPC_ADVERTISED_LISTENER;
import static dev.millrace.metadata.settings.Settings.GRPC_LISTENER;
import static dev.millrace.metadata.settings.Settings.HTTP_LISTENER;
import static dev.millrace.metadata.settings.Settings.LISTENERS;
import static dev.millrace.metadata.settings.Settings.NODE_ID;
import static dev.millrace.metadata.settings.Settings.PROTOCOLS;
import static dev.millrace.metadata.settings.Settings.RACK;
import static dev.millrace.metadata.settings.Settings.ROLES;
import static dev.millrace.metadata.settings.Settings.VOTERS;

import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.settings.DefaultPorts;
import dev.millrace.metadata.settings.Places;
import dev.millrace.metadata.settings.Role;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Syntax;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Text;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A node's place in its cluster: what its id, its roles, the voters and its listeners mean together. */
final class Topology {
    private static final String BOOTSTRAP_SERVERS = "controller.quorum.bootstrap.servers";

    private final Values values;
    private final int nodeId;
    private final Set<Role> roles;
    private final Map<Integer, Address> givenVoters;
    private final Map<String, Address> listeners;
    private final Map<String, Address> advertised;
    private final List<String> peerNames;
    private final String peerName;

    Topology(Values values) {
        this.values = values;
        nodeId = values.get(NODE_ID);
        roles = values.get(ROLES);
        givenVoters = values.ifGiven(VOTERS).orElse(Map.of());
        listeners = values.get(LISTENERS);
        advertised = values.ifGiven(ADVERTISED_LISTENERS).orElse(Map.of());
        peerNames = values.get(CONTROLLER_LISTENER_NAMES);
        peerName = peerNames.stream().filter(listeners::containsKey).findFirst().orElse(peerNames.get(0));
    }

    /** Reports what does not fit together. The other methods are for settings that pass. */
    void check() {
        if (values.areReadable(NODE_ID, ROLES, VOTERS)) {
            checkMembership();
        }
        if (values.areReadable(ROLES, VOTERS, LISTENERS, ADVERTISED_LISTENERS, CONTROLLER_LISTENER_NAMES)) {
            checkListeners();
            checkBootstrapServers();
        }
        if (values.areReadable(LISTENERS, CONTROLLER_LISTENER_NAMES, PROTOCOLS)) {
            listeners.keySet().forEach(this::checkProtocol);
        }
        if (values.areReadable(LISTENERS, GRPC_LISTENER, HTTP_LISTENER)) {
            checkPortsDiffer();
        }
    }

    boolean isBroker() {
        return roles.contains(Role.BROKER);
    }

    Address peerListener() {
        return listeners.getOrDefault(peerName, DefaultPorts.PEER.address());
    }

    Map<Integer, Address> voters() {
        return givenVoters.isEmpty() ? Map.of(nodeId, advertisedPeer()) : givenVoters;
    }

    /** None on a node that is only a controller. */
    Map<String, Address> kafkaListeners() {
        Map<String, Address> kafka = new LinkedHashMap<>(isBroker() ? listeners : Map.of());
        kafka.keySet().removeAll(peerNames);
        return Collections.unmodifiableMap(kafka);
    }

    Endpoints endpoints() {
        Map<String, Address> kafka = new LinkedHashMap<>();
        kafkaListeners().forEach((name, address) -> kafka.put(name, reachable(advertised.getOrDefault(name, address))));
        Address grpc = reachable(values.ifGiven(GRPC_ADVERTISED_LISTENER).orElse(values.get(GRPC_LISTENER)));
        String rack = values.ifGiven(RACK).filter(name -> !name.isEmpty()).orElse(null);
        return new Endpoints(advertisedPeer(), grpc, Collections.unmodifiableMap(kafka), rack);
    }

    private Address advertisedPeer() {
        return reachable(advertised.getOrDefault(peerName, givenVoters.getOrDefault(nodeId, peerListener())));
    }

    private void checkMembership() {
        boolean isController = roles.contains(Role.CONTROLLER);
        boolean isAlone = isController && givenVoters.size() <= 1;
        if (!isAlone && values.ifGiven(NODE_ID).isEmpty()) {
            values.refuse(NODE_ID, "give each node of a cluster a number of its own");
        } else if (givenVoters.isEmpty()) {
            if (!isController && bootstrapServers().isEmpty()) {
                values.refuse(VOTERS, "a node that is no controller needs their addresses, as id@host:port");
            }
        } else if (isController && !givenVoters.containsKey(nodeId)) {
            values.refuse(VOTERS, "node " + nodeId + " is not listed; list it, or set process.roles=broker");
        } else if (!isController && givenVoters.containsKey(nodeId)) {
            values.refuse(ROLES, "node " + nodeId + " is a voter; add the controller role, or change node.id");
        }
    }

    private void checkListeners() {
        if (!listeners.containsKey(peerName) && (!givenVoters.isEmpty() || !roles.contains(Role.CONTROLLER))) {
            values.refuse(LISTENERS, "every node of a cluster needs a peer port; add " + peerName + "://host:port");
        } else if (peerNames.stream().filter(listeners::containsKey).count() > 1) {
            values.refuse(CONTROLLER_LISTENER_NAMES, "a node has one peer port; keep one of these in listeners");
        }
        if (!isBroker() && values.ifGiven(LISTENERS).isPresent() && !peerNames.containsAll(listeners.keySet())) {
            values.refuse(LISTENERS, "a node that is no broker serves no clients; keep only " + peerName);
        }
        for (String name : advertised.keySet()) {
            if (!listeners.containsKey(name)) {
                values.refuse(
                        ADVERTISED_LISTENERS,
                        "nothing listens as " + name + "; add it to listeners, or remove it here");
            }
        }
    }

    /** Were this ignored, each node of a cluster would found one of its own. Kafka's sample file names only itself. */
    private void checkBootstrapServers() {
        List<String> servers = bootstrapServers();
        if (givenVoters.isEmpty() && !servers.isEmpty() && !(servers.size() == 1 && isOwnPeerPort(servers.get(0)))) {
            values.refuse(
                    BOOTSTRAP_SERVERS,
                    "list the controllers in controller.quorum.voters instead, each with its node.id before it, as in "
                            + Text.quote("1@" + servers.get(0)));
        }
    }

    private List<String> bootstrapServers() {
        return Syntax.items(values.text(BOOTSTRAP_SERVERS).orElse(""));
    }

    /** People give their machine's name in the listeners, and leave the sample's localhost among the servers. */
    private boolean isOwnPeerPort(String server) {
        int port = peerListener().port();
        return roles.contains(Role.CONTROLLER)
                && (List.of(
                                        "localhost:" + port,
                                        "127.0.0.1:" + port,
                                        peerListener().toString())
                                .contains(server)
                        || server.equals(advertisedPeer().toString()));
    }

    private void checkProtocol(String name) {
        String byName = Places.isProtocol(name) ? name : peerNames.contains(name) ? "PLAINTEXT" : null;
        String protocol = values.get(PROTOCOLS).getOrDefault(name, byName);
        if (protocol == null) {
            values.refuse(PROTOCOLS, "listener " + name + " has no protocol; add " + name + ":PLAINTEXT");
        } else if (!protocol.equals("PLAINTEXT")) {
            values.refuse(
                    LISTENERS,
                    "listener " + name + " asks for " + protocol
                            + ", which is not available; use PLAINTEXT, on a network that you trust");
        }
    }

    private void checkPortsDiffer() {
        Map<Integer, String> owners = new HashMap<>();
        claim(owners, peerListener(), LISTENERS, "listener " + peerName);
        kafkaListeners().forEach((name, address) -> claim(owners, address, LISTENERS, "listener " + name));
        if (isBroker()) {
            claim(owners, values.get(GRPC_LISTENER), GRPC_LISTENER, GRPC_LISTENER.key());
        }
        claim(owners, values.get(HTTP_LISTENER), HTTP_LISTENER, HTTP_LISTENER.key());
    }

    private void claim(Map<Integer, String> owners, Address address, Setting<?> setting, String owner) {
        String earlier = owners.putIfAbsent(address.port(), owner);
        if (earlier != null) {
            values.refuse(setting, "port " + address.port() + " is also that of " + earlier + "; choose another");
        }
    }

    private static Address reachable(Address address) {
        if (!Places.isEveryInterface(address)) {
            return address;
        }
        try {
            return new Address(InetAddress.getLocalHost().getCanonicalHostName(), address.port());
        } catch (UnknownHostException e) {
            throw new InvalidSettings(
                    List.of(
                            "Port " + address.port() + " is open on every interface, and this machine's"
                                    + " name does not resolve: name a host in advertised.listeners or grpc.advertised.listener"));
        }
    }
}
