#!/bin/sh
exec exitzero check
