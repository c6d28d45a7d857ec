// SPDX-License-Identifier: GPL-2.0
/* Exceptions through a traced function, and names that only a demangler can read. */
#include <cstdio>
#include <stdexcept>

#define APART	__attribute__((noipa))

extern "C" APART int checked(int n)
{
	if (n % 2)
		throw std::range_error("odd");
	return n;
}

extern "C" APART void unwanted(void)
{
	for (int i = 0; i < 200000; i++)
		asm volatile("");
}

/* It returns by way of its landing pad. */
extern "C" APART int catches(int n)
{
	try {
		return checked(n) + 1;
	} catch (const std::exception &) {
		unwanted();
		return 0;
	}
}

namespace shop {

struct Cart {
	int items = 0;

	APART void add(int n) { items += n; }
	APART void add(const char *) { items++; }
	APART int size() const { return items; }
	APART bool operator<(const Cart &other) const { return items < other.items; }
};

template <typename T> APART T twice(T value) { return value + value; }

}

int main()
{
	shop::Cart cart;
	int caught = 0;

	for (int i = 0; i < 10; i++)
		caught += !catches(i);
	for (int i = 0; i < 3; i++)
		cart.add(shop::twice(i));
	cart.add("tea");
	printf("caught %d of %d, %g %d\n", caught, cart.size(), shop::twice(1.5), cart < cart);
}
