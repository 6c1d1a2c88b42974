import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Multimap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.objects.Object2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.objects.ObjectArrayList;
import it.unimi.dsi.fastutil.objects.ObjectOpenHashSet;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Collections of many libraries, each with 100 elements. The one under "k70", or at index 70, is
 * the largest. With the argument "cache" or "object", there is one large map instead.
 */
public final class Shelves {
    static final class Subclass extends HashMap<Object, Object> {
        private static final long serialVersionUID = 1;
    }

    static Object subclass, guavaCache, guavaList, guavaSet, guavaMap, guavaMultimap, caffeineCache,
        caffeineUnbounded, scalaMap, scalaBuffer, scalaList, scalaImmutableMap, clojureMap,
        clojureArrayMap, clojureVector, clojureSet, fastMap, fastIntMap, fastSet, fastList, fastInts,
        kotlinDeque, kotlinList, kotlinMap;
    static LoadingCache<Integer, byte[]> products;

    private Shelves() {}

    static List<Object> list() {
        List<Object> list = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            list.add(new byte[i == 70 ? 5000 : 10]);
        }
        return list;
    }

    static <M extends Map<Object, Object>> M fill(M map) {
        List<Object> values = list();
        for (int i = 0; i < 100; i++) {
            map.put("k" + i, values.get(i));
        }
        return map;
    }

    static void guavaAndCaffeine() {
        com.google.common.cache.Cache<Object, Object> guava =
            CacheBuilder.newBuilder().maximumSize(1000).build();
        com.github.benmanes.caffeine.cache.Cache<Object, Object>
            bounded = Caffeine.newBuilder().executor(Runnable::run).maximumSize(1000).build(),
            unbounded = Caffeine.newBuilder().build();
        Multimap<Object, Object> multimap = ArrayListMultimap.create();
        fill(new HashMap<>()).forEach(guava::put);
        fill(new HashMap<>()).forEach(bounded::put);
        fill(new HashMap<>()).forEach(unbounded::put);
        fill(new HashMap<>()).forEach(multimap::put);
        guavaCache = guava;
        caffeineCache = bounded;
        caffeineUnbounded = unbounded;
        guavaMultimap = multimap;
        guavaList = ImmutableList.copyOf(list());
        guavaSet = ImmutableSet.copyOf(list());
        guavaMap = ImmutableMap.copyOf(fill(new HashMap<>()));
    }

    @SuppressWarnings({"rawtypes", "unchecked"})
    static void scala() {
        scala.collection.mutable.HashMap map = new scala.collection.mutable.HashMap();
        scala.collection.mutable.ArrayBuffer buffer = new scala.collection.mutable.ArrayBuffer();
        fill(new HashMap<>()).forEach(map::put);
        list().forEach(buffer::$plus$eq);
        scala.collection.immutable.HashMap immutable = new scala.collection.immutable.HashMap();
        for (Map.Entry<Object, Object> entry : fill(new HashMap<>()).entrySet()) {
            immutable = immutable.updated(entry.getKey(), entry.getValue());
        }
        scala.collection.immutable.List linked = scala.collection.immutable.Nil$.MODULE$;
        List<Object> values = list();
        for (int i = 99; i >= 0; i--) {
            linked = new scala.collection.immutable.$colon$colon(values.get(i), linked);
        }
        scalaMap = map;
        scalaBuffer = buffer;
        scalaImmutableMap = immutable;
        scalaList = linked;
    }

    /** Fills a private value of an object that Scala's compiler has made. */
    @SuppressWarnings("unchecked")
    static void scalaObject() throws ReflectiveOperationException {
        Method getter = scala.sys.SystemProperties$.class.getDeclaredMethod("propertyHelp");
        getter.setAccessible(true);
        Object map = getter.invoke(scala.sys.SystemProperties$.MODULE$);
        for (int i = 0; i < 20_000; i++) {
            ((scala.collection.mutable.HashMap<Object, Object>) map).put(i, new byte[1000]);
        }
    }

    static void clojureAndFastutil() {
        List<Object> pairs = new ArrayList<>();
        fill(new HashMap<>()).forEach((key, value) -> pairs.addAll(List.of(key, value)));
        clojureMap = clojure.lang.PersistentHashMap.create(fill(new HashMap<>()));
        clojureArrayMap = new clojure.lang.PersistentArrayMap(pairs.toArray());
        clojureVector = clojure.lang.PersistentVector.create(list());
        clojureSet = clojure.lang.PersistentHashSet.create(list());
        Int2ObjectOpenHashMap<Object> byNumber = new Int2ObjectOpenHashMap<>();
        list().forEach(value -> byNumber.put(byNumber.size(), value));
        fastIntMap = byNumber;
        fastMap = fill(new Object2ObjectOpenHashMap<>());
        fastSet = new ObjectOpenHashSet<>(list());
        fastList = new ObjectArrayList<>(list());
        fastInts = new IntArrayList(new int[100]);
    }

    static Object make(String name) throws ReflectiveOperationException {
        return Class.forName("kotlin.collections." + name).getConstructor().newInstance();
    }

    @SuppressWarnings("unchecked")
    static void kotlin() throws ReflectiveOperationException {
        ((Collection<Object>) (kotlinDeque = make("ArrayDeque"))).addAll(list());
        ((Collection<Object>) (kotlinList = make("builders.ListBuilder"))).addAll(list());
        kotlinMap = fill((Map<Object, Object>) make("builders.MapBuilder"));
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("cache")) {
            products = Caffeine.newBuilder().executor(Runnable::run).maximumSize(1_000_000)
                .build(key -> new byte[500]);
            for (int i = 0; i < 50_000; i++) {
                products.get(i);
            }
        } else if (args[0].equals("object")) {
            scalaObject();
        } else if (args[0].equals("kotlin")) {
            kotlin();
        } else {
            subclass = fill(new Subclass());
            guavaAndCaffeine();
            scala();
            clojureAndFastutil();
        }
        Fixture.serve();
    }
}
