public class Basket {
    public static void main(String[] arguments) {
        try {
            new java.io.FileReader("/tmp/basket-" + System.nanoTime());
        } catch (java.io.IOException cause) {
            throw new IllegalStateException("could not load the basket", cause);
        }
    }
}
