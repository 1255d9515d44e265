package demo

class Greeting {
    fun text(name: String): String = "Hello, $name"
}
