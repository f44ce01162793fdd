package dev.millrace.metadata.settings;

import static dev.millrace.metadata.settings.Syntax.expect;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Text;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** How the values are written that say where a node is, and what it does there. */
public final class Places {
    static final Syntax<Path> FOLDER = new Syntax<>(Syntax.Type.LIST, "one folder", Places::folder);
    static final Syntax<Set<Role>> ROLES = new Syntax<>(Syntax.Type.LIST, "broker, controller or both", Places::roles);
    static final Syntax<Address> ADDRESS = new Syntax<>(Syntax.Type.STRING, "host:port", Places::address);
    static final Syntax<Address> REACHABLE_ADDRESS =
            new Syntax<>(Syntax.Type.STRING, "host:port", Places::reachableAddress);
    static final Syntax<Map<Integer, Address>> VOTERS =
            new Syntax<>(Syntax.Type.LIST, "a list of id@host:port", Places::voters);
    static final Syntax<Map<String, Address>> LISTENERS =
            new Syntax<>(Syntax.Type.LIST, "a list of NAME://host:port", Places::listeners);
    static final Syntax<Map<String, Address>> ADVERTISED_LISTENERS =
            new Syntax<>(Syntax.Type.LIST, LISTENERS.description(), Places::advertisedListeners);
    static final Syntax<List<String>> LISTENER_NAMES =
            new Syntax<>(Syntax.Type.LIST, "a list of names", Places::listenerNames);
    static final Syntax<Map<String, String>> PROTOCOL_MAP =
            new Syntax<>(Syntax.Type.STRING, "a list of NAME:PROTOCOL", Places::protocols);

    private static final Pattern HOST =
            Pattern.compile("[\\w.-]*|[\\p{XDigit}.]*:[\\p{XDigit}.]*:[\\p{XDigit}:.]*(%[\\w.-]+)?");
    private static final Pattern LISTENER_NAME = Pattern.compile("[\\w-]+");
    private static final List<String> PROTOCOLS = List.of("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL");

    private Places() {}

    private static Path folder(String text) {
        List<String> folders = items(text, "a folder");
        expect(folders.size() == 1, "give one folder; to use several disks, join them in one volume");
        String folder = folders.get(0);
        expect(!folder.matches("[\"'~].*|.*\\$\\{.*"), "write the path out: quotes, ~ and variables are not expanded");
        expect(folder.chars().noneMatch(Character::isISOControl), "write each backslash twice, or use /");
        try {
            return Path.of(folder).toAbsolutePath();
        } catch (InvalidPathException e) {
            throw new IllegalArgumentException("give a path that this system's locale can spell", e);
        }
    }

    private static Set<Role> roles(String text) {
        String form = "broker, controller or both, with a comma between";
        Set<Role> roles = EnumSet.noneOf(Role.class);
        for (String item : items(upper(text), form)) {
            expect(item.equals("BROKER") || item.equals("CONTROLLER"), "give " + form);
            roles.add(Role.valueOf(item));
        }
        return roles;
    }

    /** An address to listen on. No host means every interface. */
    private static Address address(String text) {
        String cure = "write an address as host:port, with a port from 1 to 65535, not as " + Text.quote(text);
        Address address;
        try {
            address = Address.parse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(cure, e);
        }
        expect(address.port() > 0 && HOST.matcher(address.host()).matches(), cure);
        return address.host().isEmpty() ? new Address("0.0.0.0", address.port()) : address;
    }

    private static Address reachableAddress(String text) {
        Address address = address(text);
        expect(!isEveryInterface(address), "name a host that others can connect to in " + Text.quote(text));
        return address;
    }

    public static boolean isEveryInterface(Address address) {
        return address.host().matches("0\\.0\\.0\\.0|[0:]*:0*");
    }

    private static Map<Integer, Address> voters(String text) {
        Map<Integer, Address> voters = pairs(text, "@", "id@host:port", Syntax.ints(0)::read, Places::reachableAddress);
        expect(new HashSet<>(voters.values()).size() == voters.size(), "give each voter an address of its own");
        return voters;
    }

    private static Map<String, Address> listeners(String text) {
        return pairs(text, "://", "NAME://host:port", Places::listenerName, Places::address);
    }

    /** As in Kafka, an empty host stands for this machine's name. */
    private static Map<String, Address> advertisedListeners(String text) {
        return pairs(
                text,
                "://",
                "NAME://host:port",
                Places::listenerName,
                address -> address.startsWith(":") ? address(address) : reachableAddress(address));
    }

    private static List<String> listenerNames(String text) {
        return items(text, "a listener's name").stream()
                .map(Places::listenerName)
                .toList();
    }

    private static Map<String, String> protocols(String text) {
        return pairs(text, ":", "NAME:PROTOCOL", Places::listenerName, protocol -> {
            expect(isProtocol(upper(protocol)), "a protocol is one of " + String.join(", ", PROTOCOLS));
            return upper(protocol);
        });
    }

    public static boolean isProtocol(String name) {
        return PROTOCOLS.contains(name);
    }

    private static String listenerName(String text) {
        expect(
                LISTENER_NAME.matcher(text).matches(),
                "name a listener with letters, digits, _ and -, not " + Text.quote(text));
        return upper(text);
    }

    private static <K, V> Map<K, V> pairs(
            String text, String separator, String form, Function<String, K> keys, Function<String, V> values) {
        Map<K, V> pairs = new LinkedHashMap<>();
        for (String item : items(text, form)) {
            int at = item.indexOf(separator);
            expect(at > 0, "write each entry as " + form + ", with commas between");
            K key = keys.apply(item.substring(0, at).strip());
            V value = values.apply(item.substring(at + separator.length()).strip());
            expect(pairs.put(key, value) == null, "list " + key + " only once");
        }
        return Collections.unmodifiableMap(pairs);
    }

    private static List<String> items(String text, String form) {
        List<String> items = Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
        expect(!items.isEmpty(), "give " + form);
        return items;
    }

    private static String upper(String text) {
        return text.toUpperCase(Locale.ROOT);
    }
}
