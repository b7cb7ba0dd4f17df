#include <stdio.h>

int main(void) {
    int paid = 500, price = 250;
    printf("change: %d\n", paid - price)
    return 0;
}
