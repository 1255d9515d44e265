package shop

import kotlinx.coroutines.flow.Flow

/* class InComment /* nested */ fun stillComment() */
const val LIMIT = 3
private val banner = "class InString ${ LIMIT + "fun inner()".length } val x"

typealias Price = Int

@Serializable
data class Item<T>(
    @SerialName("id (x") val id: Long, // val inComment
    private var name: String = "a",
    plain: Int,
) : Base(), Comparable<Item<T>> {
    private val cache by lazy { mutableMapOf<String, Int>() }
    var total: Map<String, Int> = emptyMap()
        private set

    init {
        val local = 1
    }

    constructor(id: Long) : this(id, "b", 0)

    @Throws(IOException::class)
    suspend fun load(
        force: Boolean = false,
        done: (Int) -> Unit,
    ): Flow<List<T>> {
        val text = """
            fun inRawString() {
        """
        fun helper() = '{'
        return flowOf()
    }

    companion object {
        const val TAG = "Item"
    }
}

enum class Colour(val rgb: Int) {
    RED(1),
    Green(2) {
        override fun shade() = 1
    };

    open fun shade() = 0
}

fun interface Listener {
    fun changed(item: Item<*>)
}

object Registry : Listener {
    override fun changed(item: Item<*>) {
        val anonymous = object : Runnable {
            override fun run() {}
        }
    }
}

fun <T : Any> List<T>.second(): T = this[1]

val String.initial: Char
    get() = this[0]

fun `adds two numbers`() {
    load()
}
